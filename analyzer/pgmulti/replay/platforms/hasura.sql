-- The Hasura engine installs this when it first connects. Read in its source, Hasura/Server/Migrate.hs.
CREATE EXTENSION pgcrypto SCHEMA public;
