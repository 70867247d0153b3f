-- SERIAL calls nextval(), the one volatile function that COPY allows, and now() is stable.
CREATE TABLE customer (
    id serial PRIMARY KEY,
    email text NOT NULL UNIQUE,
    joined timestamptz NOT NULL DEFAULT now()
);
