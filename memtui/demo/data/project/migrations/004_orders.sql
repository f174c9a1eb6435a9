CREATE TABLE orders (
  id        uuid PRIMARY KEY,
  store     text NOT NULL,
  phone     text NOT NULL,
  pickup_at timestamptz NOT NULL,
  total     integer NOT NULL,
  status    text NOT NULL
);
