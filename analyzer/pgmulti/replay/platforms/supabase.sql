-- What a Supabase database has before the first migration, as far as migrations refer to it: names, types, defaults
-- and volatility. It never runs on a server, and the functions have no bodies.
-- Known from supabase/postgres at 7db7e1a9, supabase/auth at bc32168e and supabase/storage at 4fa61fba.
-- The schemas realtime, vault, net, graphql and supabase_functions are assumed to be as their manuals show them.

CREATE ROLE anon;
CREATE ROLE authenticated;
CREATE ROLE service_role BYPASSRLS;
CREATE ROLE authenticator NOINHERIT IN ROLE anon, authenticated, service_role;
CREATE ROLE postgres BYPASSRLS IN ROLE anon, authenticated, service_role;
CREATE ROLE dashboard_user;
CREATE ROLE supabase_admin SUPERUSER BYPASSRLS;
CREATE ROLE supabase_auth_admin NOINHERIT;
CREATE ROLE supabase_functions_admin NOINHERIT;
CREATE ROLE supabase_storage_admin NOINHERIT;
CREATE ROLE supabase_read_only_user BYPASSRLS;
CREATE ROLE supabase_replication_admin;

CREATE PUBLICATION supabase_realtime;

CREATE SCHEMA extensions;
CREATE EXTENSION pg_stat_statements SCHEMA extensions;
CREATE EXTENSION pgcrypto SCHEMA extensions;
CREATE EXTENSION "uuid-ossp" SCHEMA extensions;

CREATE SCHEMA auth;
CREATE FUNCTION auth.uid() RETURNS uuid STABLE LANGUAGE c AS '';
CREATE FUNCTION auth.role() RETURNS text STABLE LANGUAGE c AS '';
CREATE FUNCTION auth.email() RETURNS text STABLE LANGUAGE c AS '';
CREATE FUNCTION auth.jwt() RETURNS jsonb STABLE LANGUAGE c AS '';
CREATE TYPE auth.aal_level AS ENUM ('aal1', 'aal2', 'aal3');
CREATE TYPE auth.factor_status AS ENUM ('unverified', 'verified');
CREATE TYPE auth.factor_type AS ENUM ('totp', 'webauthn', 'phone');
CREATE TABLE auth.users (
    instance_id uuid, id uuid PRIMARY KEY, aud varchar(255), role varchar(255), email varchar(255),
    encrypted_password varchar(255), email_confirmed_at timestamptz, invited_at timestamptz,
    confirmation_token varchar(255), confirmation_sent_at timestamptz,
    recovery_token varchar(255), recovery_sent_at timestamptz,
    email_change_token_new varchar(255), email_change varchar(255), email_change_sent_at timestamptz,
    last_sign_in_at timestamptz, raw_app_meta_data jsonb, raw_user_meta_data jsonb, is_super_admin bool,
    created_at timestamptz, updated_at timestamptz, phone text, phone_confirmed_at timestamptz,
    phone_change text DEFAULT '', phone_change_token varchar(255) DEFAULT '', phone_change_sent_at timestamptz,
    confirmed_at timestamptz, email_change_token_current varchar(255) DEFAULT '',
    email_change_confirm_status int2 DEFAULT 0, banned_until timestamptz,
    reauthentication_token varchar(255) DEFAULT '', reauthentication_sent_at timestamptz,
    is_sso_user bool DEFAULT false, deleted_at timestamptz, is_anonymous bool DEFAULT false
);
CREATE TABLE auth.identities (
    provider_id text, user_id uuid, identity_data jsonb, provider text, last_sign_in_at timestamptz,
    created_at timestamptz, updated_at timestamptz, email text, id uuid PRIMARY KEY DEFAULT gen_random_uuid()
);
CREATE TABLE auth.sessions (
    id uuid PRIMARY KEY, user_id uuid, created_at timestamptz, updated_at timestamptz, factor_id uuid,
    aal auth.aal_level, not_after timestamptz, refreshed_at timestamp, user_agent text, ip inet, tag text,
    oauth_client_id uuid, refresh_token_hmac_key text, refresh_token_counter int8, scopes text
);
CREATE TABLE auth.refresh_tokens (
    instance_id uuid, id bigserial PRIMARY KEY, token varchar(255), user_id varchar(255), revoked bool,
    created_at timestamptz, updated_at timestamptz, parent varchar(255), session_id uuid
);
CREATE TABLE auth.mfa_factors (
    id uuid PRIMARY KEY, user_id uuid, friendly_name text, factor_type auth.factor_type, status auth.factor_status,
    created_at timestamptz, updated_at timestamptz, secret text, phone text, last_challenged_at timestamptz,
    web_authn_credential jsonb, web_authn_aaguid uuid, last_webauthn_challenge_data jsonb
);
CREATE TABLE auth.audit_log_entries (
    instance_id uuid, id uuid PRIMARY KEY, payload json, created_at timestamptz, ip_address varchar(64) DEFAULT ''
);

CREATE SCHEMA storage;
CREATE FUNCTION storage.foldername(name text) RETURNS text[] IMMUTABLE LANGUAGE c AS '';
CREATE FUNCTION storage.filename(name text) RETURNS text IMMUTABLE LANGUAGE c AS '';
CREATE FUNCTION storage.extension(name text) RETURNS text IMMUTABLE LANGUAGE c AS '';
CREATE FUNCTION storage.operation() RETURNS text STABLE LANGUAGE c AS '';
CREATE FUNCTION storage.allow_only_operation(expected_operation text) RETURNS bool STABLE LANGUAGE c AS '';
CREATE FUNCTION storage.allow_any_operation(expected_operations text[]) RETURNS bool STABLE LANGUAGE c AS '';
CREATE TYPE storage.buckettype AS ENUM ('STANDARD', 'ANALYTICS', 'VECTOR');
CREATE TABLE storage.buckets (
    id text PRIMARY KEY, name text, owner uuid, created_at timestamptz DEFAULT now(),
    updated_at timestamptz DEFAULT now(), public bool DEFAULT false, avif_autodetection bool DEFAULT false,
    file_size_limit int8, allowed_mime_types text[], owner_id text, type storage.buckettype DEFAULT 'STANDARD',
    versioning_status text DEFAULT 'DISABLED'
);
CREATE TABLE storage.objects (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(), bucket_id text, name text, owner uuid,
    created_at timestamptz DEFAULT now(), updated_at timestamptz DEFAULT now(),
    last_accessed_at timestamptz DEFAULT now(), metadata jsonb, path_tokens text[], version text, owner_id text,
    user_metadata jsonb, archived_at timestamptz, is_delete_marker bool DEFAULT false, is_versioned bool DEFAULT false
);

CREATE SCHEMA realtime;
CREATE FUNCTION realtime.topic() RETURNS text STABLE LANGUAGE c AS '';
CREATE FUNCTION realtime.send(payload jsonb, event text, topic text, private bool DEFAULT true)
    RETURNS void LANGUAGE c AS '';
CREATE FUNCTION realtime.broadcast_changes(
    topic_name text, event_name text, operation text, table_name text, table_schema text, new record, old record,
    level text DEFAULT 'ROW'
) RETURNS void LANGUAGE c AS '';
CREATE TABLE realtime.messages (
    topic text, extension text, payload jsonb, event text, private bool DEFAULT false,
    updated_at timestamp DEFAULT now(), inserted_at timestamp DEFAULT now(), id uuid NOT NULL DEFAULT gen_random_uuid()
);

CREATE SCHEMA vault;
CREATE EXTENSION supabase_vault SCHEMA vault;
CREATE FUNCTION vault.create_secret(
    new_secret text, new_name text DEFAULT NULL, new_description text DEFAULT '', new_key_id uuid DEFAULT NULL
) RETURNS uuid LANGUAGE c AS '';
CREATE FUNCTION vault.update_secret(
    secret_id uuid, new_secret text DEFAULT NULL, new_name text DEFAULT NULL, new_description text DEFAULT NULL,
    new_key_id uuid DEFAULT NULL
) RETURNS void LANGUAGE c AS '';
CREATE TABLE vault.secrets (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name text, description text DEFAULT '', secret text, key_id uuid,
    nonce bytea, created_at timestamptz DEFAULT now(), updated_at timestamptz DEFAULT now()
);
CREATE VIEW vault.decrypted_secrets AS SELECT *, secret AS decrypted_secret FROM vault.secrets;

CREATE SCHEMA graphql;
CREATE SCHEMA graphql_public;
CREATE FUNCTION graphql.resolve(
    query text, variables jsonb DEFAULT '{}', "operationName" text DEFAULT NULL, extensions jsonb DEFAULT NULL
) RETURNS jsonb LANGUAGE c AS '';

CREATE SCHEMA net;
CREATE FUNCTION net.http_get(
    url text, params jsonb DEFAULT '{}', headers jsonb DEFAULT '{}', timeout_milliseconds int DEFAULT 5000
) RETURNS int8 LANGUAGE c AS '';
CREATE FUNCTION net.http_post(
    url text, body jsonb DEFAULT '{}', params jsonb DEFAULT '{}', headers jsonb DEFAULT '{}',
    timeout_milliseconds int DEFAULT 5000
) RETURNS int8 LANGUAGE c AS '';

CREATE SCHEMA supabase_functions;
CREATE FUNCTION supabase_functions.http_request() RETURNS trigger LANGUAGE c AS '';

CREATE SCHEMA supabase_migrations;
CREATE TABLE supabase_migrations.schema_migrations (version text PRIMARY KEY, statements text[], name text);
