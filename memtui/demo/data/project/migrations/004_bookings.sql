CREATE TABLE bookings (
  id     uuid PRIMARY KEY,
  room   text NOT NULL,
  member uuid NOT NULL REFERENCES members,
  starts timestamptz NOT NULL,
  status text NOT NULL
);
