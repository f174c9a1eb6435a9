import { cache } from "./cache";

export function searchKey(title: string): string {
  return title.toLowerCase().replaceAll(" ", "");
}

export async function findBooks(query: string): Promise<Book[]> {
  return db.query("SELECT * FROM books WHERE search_key LIKE $1", [`%${searchKey(query)}%`]);
}

export async function availability(bookId: string): Promise<Copy[]> {
  return cache.remember(`copies:${bookId}`, 3600, () => copiesOf(bookId));
}

export function byShelf(books: Book[]): Book[] {
  return books.toSorted((a, b) => (a.callNumber < b.callNumber ? -1 : 1));
}
