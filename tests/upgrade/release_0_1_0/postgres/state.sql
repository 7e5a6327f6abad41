SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.mailtable_audit_log (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    detail json NOT NULL
);
CREATE SEQUENCE public.mailtable_audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.mailtable_audit_log_id_seq OWNED BY public.mailtable_audit_log.id;
CREATE TABLE public.mailtable_authenticated_senders (
    feed text NOT NULL,
    sender text NOT NULL,
    since timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_breaches (
    id text NOT NULL,
    feed text NOT NULL,
    deadline timestamp with time zone NOT NULL,
    last_received_at timestamp with time zone,
    cause text NOT NULL,
    detail text NOT NULL,
    missed integer NOT NULL,
    opened_at timestamp with time zone NOT NULL,
    reminded_at timestamp with time zone,
    escalated_at timestamp with time zone,
    closed_at timestamp with time zone,
    outcome text
);
CREATE TABLE public.mailtable_checkpoints (
    inbox text NOT NULL,
    mailbox text,
    uid_validity bigint,
    last_uid bigint NOT NULL,
    scan integer NOT NULL,
    rescan_from timestamp with time zone,
    suspect_uid bigint,
    backlog integer NOT NULL,
    last_attempt_at timestamp with time zone,
    last_success_at timestamp with time zone,
    caught_up_at timestamp with time zone,
    tested_at timestamp with time zone,
    failure text,
    failures integer NOT NULL,
    failing_since timestamp with time zone,
    failed_sign_in text,
    sealed_failed_secrets text,
    throttled_until timestamp with time zone,
    paused boolean NOT NULL
);
CREATE TABLE public.mailtable_clocks (
    feed text NOT NULL,
    last_received_at timestamp with time zone,
    deadline timestamp with time zone,
    edition text,
    check_at timestamp with time zone,
    judged_until timestamp with time zone,
    recent text NOT NULL,
    snoozed_until timestamp with time zone
);
CREATE TABLE public.mailtable_counters (
    name text NOT NULL,
    value bigint NOT NULL
);
CREATE TABLE public.mailtable_dead_letters (
    id text NOT NULL,
    topic text NOT NULL,
    key text NOT NULL,
    body text NOT NULL,
    reason text NOT NULL,
    parked_at timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_definitions (
    kind text NOT NULL,
    name text NOT NULL,
    spec json NOT NULL,
    version integer NOT NULL,
    source text,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_deliveries (
    id text NOT NULL,
    feed text NOT NULL,
    message_id text NOT NULL,
    part integer NOT NULL,
    filename text NOT NULL,
    size bigint NOT NULL,
    sha256 text NOT NULL,
    destination text NOT NULL,
    table_schema text NOT NULL,
    table_name text NOT NULL,
    granted boolean NOT NULL,
    mode text NOT NULL,
    fingerprint text NOT NULL,
    status text NOT NULL,
    rows bigint,
    rejected bigint NOT NULL,
    waived json,
    reason_code text,
    reason_row bigint,
    reason_column text,
    reason text,
    notes json,
    new_columns json,
    missing_columns json,
    received_at timestamp with time zone NOT NULL,
    uid bigint NOT NULL,
    finished_at timestamp with time zone
);
CREATE TABLE public.mailtable_due_times (
    feed text NOT NULL,
    due_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    arrived_at timestamp with time zone,
    verdict text NOT NULL
);
CREATE TABLE public.mailtable_held_files (
    event_id text NOT NULL,
    delivery_id text,
    message_id text,
    feed text NOT NULL,
    tell_at timestamp with time zone
);
CREATE TABLE public.mailtable_inbox_troubles (
    inbox text NOT NULL,
    id text NOT NULL,
    since timestamp with time zone NOT NULL,
    announced_at timestamp with time zone
);
CREATE TABLE public.mailtable_installation (
    id integer NOT NULL,
    sealed_proof text,
    originals_marker text
);
CREATE TABLE public.mailtable_learned_columns (
    feed text NOT NULL,
    name text NOT NULL,
    source text NOT NULL,
    learned_at timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_leases (
    name text NOT NULL,
    holder text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_messages (
    id text NOT NULL,
    inbox text NOT NULL,
    uid_validity bigint,
    uid bigint NOT NULL,
    fingerprint text NOT NULL,
    header_hash text,
    own_fingerprint text,
    whole boolean NOT NULL,
    sender text NOT NULL,
    subject text NOT NULL,
    shown_sender text NOT NULL,
    shown_subject text NOT NULL,
    attachments json NOT NULL,
    damaged_files json NOT NULL,
    record json NOT NULL,
    authentication text,
    size bigint NOT NULL,
    original text,
    quota_bytes bigint,
    problem text,
    failed boolean NOT NULL,
    retry_at timestamp with time zone,
    received_at timestamp with time zone NOT NULL,
    collected_at timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_near_misses (
    message_id text NOT NULL,
    feed text NOT NULL,
    rule text NOT NULL,
    received_at timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_notifications (
    number bigint NOT NULL,
    id text NOT NULL,
    type text NOT NULL,
    thread text NOT NULL,
    feed text NOT NULL,
    role text NOT NULL,
    kind text NOT NULL,
    target_hash text NOT NULL,
    notice json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    attempts integer NOT NULL,
    next_attempt_at timestamp with time zone,
    claimed_until timestamp with time zone,
    sent_at timestamp with time zone,
    failure text
);
CREATE SEQUENCE public.mailtable_notifications_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.mailtable_notifications_number_seq OWNED BY public.mailtable_notifications.number;
CREATE TABLE public.mailtable_oauth_tokens (
    inbox text NOT NULL,
    issued_for text NOT NULL,
    sealed_refresh_token text NOT NULL
);
CREATE TABLE public.mailtable_outages (
    destination text NOT NULL,
    table_schema text NOT NULL,
    table_name text NOT NULL,
    cause text NOT NULL,
    since timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_outbox (
    id bigint NOT NULL,
    topic text NOT NULL,
    key text NOT NULL,
    body text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    sent_at timestamp with time zone,
    handled integer DEFAULT 0 NOT NULL
);
CREATE SEQUENCE public.mailtable_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.mailtable_outbox_id_seq OWNED BY public.mailtable_outbox.id;
CREATE TABLE public.mailtable_passes (
    hash text NOT NULL,
    purpose text NOT NULL,
    user_name text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_polls (
    id bigint NOT NULL,
    inbox text NOT NULL,
    cause text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone NOT NULL,
    messages integer NOT NULL,
    failure text
);
CREATE SEQUENCE public.mailtable_polls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.mailtable_polls_id_seq OWNED BY public.mailtable_polls.id;
CREATE TABLE public.mailtable_rejected_rows (
    delivery_id text NOT NULL,
    "position" integer NOT NULL,
    sheet text NOT NULL,
    "row" bigint NOT NULL,
    "column" text,
    value text,
    reason text NOT NULL
);
CREATE TABLE public.mailtable_requests (
    id text NOT NULL,
    service text NOT NULL,
    kind text NOT NULL,
    arguments json NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    claimed_at timestamp with time zone,
    reply json
);
CREATE TABLE public.mailtable_routings (
    message_id text NOT NULL,
    feeds json NOT NULL,
    parts json NOT NULL,
    unmatched_at timestamp with time zone,
    routed_at timestamp with time zone NOT NULL
);
CREATE TABLE public.mailtable_sign_in_attempts (
    id bigint NOT NULL,
    name_hash text NOT NULL,
    address text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.mailtable_sign_in_attempts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.mailtable_sign_in_attempts_id_seq OWNED BY public.mailtable_sign_in_attempts.id;
CREATE TABLE public.mailtable_signing_secrets (
    id integer NOT NULL,
    sealed_secret text NOT NULL
);
CREATE TABLE public.mailtable_sla_turns (
    id integer NOT NULL,
    checked_at timestamp with time zone
);
CREATE TABLE public.mailtable_tokens (
    name text NOT NULL,
    hash text NOT NULL,
    role text NOT NULL,
    created_by text,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    last_used_at timestamp with time zone
);
CREATE TABLE public.mailtable_users (
    name text NOT NULL,
    role text NOT NULL,
    password_hash text,
    oidc_subject text,
    created_at timestamp with time zone NOT NULL,
    last_sign_in_at timestamp with time zone
);
CREATE TABLE public.mailtable_version (
    version_num character varying(32) NOT NULL
);
ALTER TABLE ONLY public.mailtable_audit_log ALTER COLUMN id SET DEFAULT nextval('public.mailtable_audit_log_id_seq'::regclass);
ALTER TABLE ONLY public.mailtable_notifications ALTER COLUMN number SET DEFAULT nextval('public.mailtable_notifications_number_seq'::regclass);
ALTER TABLE ONLY public.mailtable_outbox ALTER COLUMN id SET DEFAULT nextval('public.mailtable_outbox_id_seq'::regclass);
ALTER TABLE ONLY public.mailtable_polls ALTER COLUMN id SET DEFAULT nextval('public.mailtable_polls_id_seq'::regclass);
ALTER TABLE ONLY public.mailtable_sign_in_attempts ALTER COLUMN id SET DEFAULT nextval('public.mailtable_sign_in_attempts_id_seq'::regclass);
INSERT INTO public.mailtable_audit_log VALUES (1, '2027-01-08 16:22:28.450308+00', '(command)', 'create destination', 'warehouse', '{"changes": {"url": [null, {"env": "WAREHOUSE_URL"}]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (2, '2027-01-08 16:22:28.450385+00', '(command)', 'create inbox', 'reports', '{"changes": {"host": [null, "127.0.0.1"], "port": [null, ${IMAP_PORT}], "username": [null, "${IMAP_USER}"], "password": [null, "(secret)"], "start_from": [null, "beginning"]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (3, '2027-01-08 16:22:28.450419+00', '(command)', 'create feed', 'orders', '{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "orders-*"}], "on_new_column": [null, "add"], "destination": [null, "warehouse"], "table": [null, "orders"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (4, '2027-01-08 16:22:28.45044+00', '(command)', 'create feed', 'prices', '{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "prices-*"}], "destination": [null, "warehouse"], "table": [null, "prices"], "mode": [null, "upsert"], "key": [null, ["sku"]], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (5, '2027-01-08 16:22:28.450459+00', '(command)', 'create feed', 'stock', '{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "stock-*"}], "destination": [null, "warehouse"], "table": [null, "stock"], "mode": [null, "replace"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]], "metadata": [null, {"supplier": {"constant": "acme"}}]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (6, '2027-01-08 16:22:28.450476+00', '(command)', 'create feed', 'rates', '{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "rates-*"}], "destination": [null, "warehouse"], "table": [null, "rates"], "mode": [null, "replace"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (7, '2027-01-08 16:22:28.450502+00', '(command)', 'create feed', 'sales', '{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "sales-*"}], "destination": [null, "warehouse"], "table": [null, "sales"], "mode": [null, "replace_period"], "period": [null, "report_date"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]], "metadata": [null, {"report_date": {"from": "filename", "regex": "sales-(\\d{8})", "type": "date"}}]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (8, '2027-01-08 16:22:28.450544+00', '(command)', 'create feed', 'types', '{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "types-*"}], "destination": [null, "warehouse"], "table": [null, "types"], "columns": [null, [{"name": "sku", "source": "SKU"}, {"name": "quantity", "type": "integer"}, {"name": "price", "type": "decimal"}, {"name": "weight", "type": "float"}, {"name": "active", "type": "boolean"}, {"name": "sold_on", "type": "date"}, {"name": "opens_at", "type": "time"}, {"name": "updated_at", "type": "timestamp"}]], "metadata": [null, {"report_date": {"from": "filename", "regex": "types-(\\d{8})", "type": "date"}}], "schedule": [null, {"every": "day", "at": "09:00:00"}]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (9, '2027-01-08 16:22:28.450598+00', '(command)', 'create feed', 'overdue', '{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "overdue-*"}], "destination": [null, "warehouse"], "table": [null, "overdue"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]], "expected_interval": [null, "1s"], "reminder_kind": [null, "email"], "reminder_target": [null, "(secret)"]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO public.mailtable_audit_log VALUES (10, '2027-01-08 16:22:29.762268+00', '(command)', 'add user', 'operator', '{"role": "viewer"}');
INSERT INTO public.mailtable_audit_log VALUES (11, '2027-01-08 16:22:30.011395+00', '(command)', 'create token', 'reporting', '{"role": "viewer"}');
INSERT INTO public.mailtable_audit_log VALUES (12, '2027-01-08 16:22:32.664495+00', '(command)', 'undo', 'orders', '{"deliveries": ["3d79e290-c2d0-575c-b85a-7261269cbf46"]}');
INSERT INTO public.mailtable_audit_log VALUES (13, '2027-01-08 16:22:33.164155+00', '(command)', 'dismiss', 'orders', '{"deliveries": ["1467b68f-1a00-505c-9d99-b864aa2968ba"]}');
INSERT INTO public.mailtable_breaches VALUES ('a06db495-af78-4d92-8011-d7c179ae3539', 'overdue', '2027-01-08 16:22:29.450618+00', NULL, 'unmatched', 'Mail from reports@acme.example with the subject "Résumé unmatched.csv" arrived Mon 2026-01-05 09:14 UTC. It did not match the feed''s filename rule.', 3, '2027-01-08 16:22:31.646866+00', '2027-01-08 16:22:31.646866+00', NULL, NULL, NULL);
INSERT INTO public.mailtable_checkpoints VALUES ('reports', '127.0.0.1
${IMAP_USER}
INBOX', 1799425346, 20, 0, NULL, NULL, 0, '2027-01-08 16:22:36.558113+00', '2027-01-08 16:22:36.661737+00', '2027-01-08 16:22:36.558113+00', NULL, NULL, 0, NULL, NULL, NULL, NULL, false);
INSERT INTO public.mailtable_clocks VALUES ('stock', '2026-01-05 09:09:00+00', NULL, '1@1799425348.450618', NULL, NULL, '', NULL);
INSERT INTO public.mailtable_clocks VALUES ('prices', '2026-01-05 09:06:00+00', NULL, '1@1799425348.450618', NULL, NULL, '', NULL);
INSERT INTO public.mailtable_clocks VALUES ('sales', '2026-01-05 09:12:00+00', NULL, '1@1799425348.450618', NULL, NULL, '', NULL);
INSERT INTO public.mailtable_clocks VALUES ('types', '2026-01-05 09:13:00+00', '2027-01-09 09:00:00+00', '1@1799425348.450618', '2027-01-09 09:00:00.000001+00', NULL, '', NULL);
INSERT INTO public.mailtable_clocks VALUES ('rates', '2090-01-01 00:00:00+00', NULL, '1@1799425348.450618', NULL, NULL, '', NULL);
INSERT INTO public.mailtable_clocks VALUES ('orders', '2026-01-05 09:04:00+00', NULL, '1@1799425348.450618', NULL, NULL, '', NULL);
INSERT INTO public.mailtable_clocks VALUES ('overdue', NULL, '2027-01-08 16:22:29.450618+00', '1@1799425348.450618', '2027-01-08 16:22:41.646866+00', '2027-01-08 16:22:31.450618+00', 'mmm', NULL);
INSERT INTO public.mailtable_counters VALUES ('definitions', 1);
INSERT INTO public.mailtable_counters VALUES ('users', 2);
INSERT INTO public.mailtable_counters VALUES ('deliveries/stock/loaded', 2);
INSERT INTO public.mailtable_counters VALUES ('rows/stock', 4);
INSERT INTO public.mailtable_counters VALUES ('deliveries/prices/held', 1);
INSERT INTO public.mailtable_counters VALUES ('deliveries/prices/loaded', 2);
INSERT INTO public.mailtable_counters VALUES ('rows/prices', 3);
INSERT INTO public.mailtable_counters VALUES ('deliveries/sales/loaded', 3);
INSERT INTO public.mailtable_counters VALUES ('rows/sales', 3);
INSERT INTO public.mailtable_counters VALUES ('deliveries/types/loaded', 1);
INSERT INTO public.mailtable_counters VALUES ('rows/types', 1);
INSERT INTO public.mailtable_counters VALUES ('deliveries/rates/loaded', 1);
INSERT INTO public.mailtable_counters VALUES ('load_bucket/0', 1);
INSERT INTO public.mailtable_counters VALUES ('rows/rates', 1);
INSERT INTO public.mailtable_counters VALUES ('deliveries/orders/duplicate', 1);
INSERT INTO public.mailtable_counters VALUES ('deliveries/orders/held', 1);
INSERT INTO public.mailtable_counters VALUES ('deliveries/orders/loaded', 3);
INSERT INTO public.mailtable_counters VALUES ('load_bucket/11', 11);
INSERT INTO public.mailtable_counters VALUES ('load_milliseconds', 350034465683);
INSERT INTO public.mailtable_counters VALUES ('rows/orders', 4);
INSERT INTO public.mailtable_counters VALUES ('deliveries/orders/withdrawn', 2);
INSERT INTO public.mailtable_counters VALUES ('deliveries/stock/superseded', 1);
INSERT INTO public.mailtable_counters VALUES ('deliveries/rates/superseded', 1);
INSERT INTO public.mailtable_counters VALUES ('messages/reports', 20);
INSERT INTO public.mailtable_counters VALUES ('polls/reports/success', 4);
INSERT INTO public.mailtable_dead_letters VALUES ('843fa2ab-5578-5725-8f86-226896f8ebc0', 'feed-matched', 'orders', '{}', 'Not understood (id: missing, time: missing, feed: missing, message_id: missing, files: missing).', '2027-01-08 16:22:30.462883+00');
INSERT INTO public.mailtable_definitions VALUES ('destinations', 'warehouse', '{"url": {"env": "WAREHOUSE_URL"}}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_definitions VALUES ('inboxes', 'reports', '{"host": "127.0.0.1", "port": ${IMAP_PORT}, "username": "${IMAP_USER}", "password": {"sealed": "gAAAAABrQQ1EAK-CJX-k5RDfSWK7RDPanc3vP76urS9cNvQ_eIJFZOZV7VlpTp3e0RaRK1OwG33ggSV4uQ7HWUhKSTopjjr9BQ=="}, "start_from": "beginning"}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_definitions VALUES ('feeds', 'orders', '{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "orders-*"}, "on_new_column": "add", "destination": "warehouse", "table": "orders", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}]}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_definitions VALUES ('feeds', 'prices', '{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "prices-*"}, "destination": "warehouse", "table": "prices", "mode": "upsert", "key": ["sku"], "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}]}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_definitions VALUES ('feeds', 'stock', '{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "stock-*"}, "destination": "warehouse", "table": "stock", "mode": "replace", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}], "metadata": {"supplier": {"constant": "acme"}}}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_definitions VALUES ('feeds', 'rates', '{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "rates-*"}, "destination": "warehouse", "table": "rates", "mode": "replace", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}]}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_definitions VALUES ('feeds', 'sales', '{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "sales-*"}, "destination": "warehouse", "table": "sales", "mode": "replace_period", "period": "report_date", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}], "metadata": {"report_date": {"from": "filename", "regex": "sales-(\\d{8})", "type": "date"}}}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_definitions VALUES ('feeds', 'types', '{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "types-*"}, "destination": "warehouse", "table": "types", "columns": [{"name": "sku", "source": "SKU"}, {"name": "quantity", "type": "integer"}, {"name": "price", "type": "decimal"}, {"name": "weight", "type": "float"}, {"name": "active", "type": "boolean"}, {"name": "sold_on", "type": "date"}, {"name": "opens_at", "type": "time"}, {"name": "updated_at", "type": "timestamp"}], "metadata": {"report_date": {"from": "filename", "regex": "types-(\\d{8})", "type": "date"}}, "schedule": {"every": "day", "at": "09:00:00"}}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_definitions VALUES ('feeds', 'overdue', '{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "overdue-*"}, "destination": "warehouse", "table": "overdue", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}], "expected_interval": "1s", "reminder_kind": "email", "reminder_target": {"sealed": "gAAAAABrQQ1E2iAT554VglAUcbUNPN0drAKqNyOvO5nu7rxN2DefVCYpjlr64yiOAzCtTSholW2o-Au1Oo5zwAyFMjzq0LweMXZojfTQZFOUdD28YpxJKEo="}}', 1, '${DIRECTORY}/definitions.yaml', '2027-01-08 16:22:28.450618+00', '2027-01-08 16:22:28.450618+00');
INSERT INTO public.mailtable_deliveries VALUES ('89f9677f-3b4d-53bd-919c-7e82b20f36f1', 'stock', '656cce5d-9dc3-50b7-9909-12feab495bd9', 1, 'stock-first.csv', 21, '08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991', 'warehouse', '', 'stock', true, 'replace', '4cc1679aff364b9b8d1e6e7a00439c67d3a6ee933209dc40db924f62f7d47daf', 'loaded', 2, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:08:00+00', 9, '2027-01-08 16:22:31.282781+00');
INSERT INTO public.mailtable_deliveries VALUES ('09be4e29-9647-5ad3-82d5-0ee8de521813', 'stock', 'c1b60e31-2b10-509e-a901-02665d5b40c8', 1, 'stock-second.csv', 21, 'e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e', 'warehouse', '', 'stock', true, 'replace', '2248f3ad684408f2728522843fd034ed7eddbc601984a3b61e43e0a6c69bfc81', 'loaded', 2, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:09:00+00', 10, '2027-01-08 16:22:31.282781+00');
INSERT INTO public.mailtable_deliveries VALUES ('40de532f-970d-5c89-af82-0dee7eb9f7a9', 'prices', '08cde109-d5e8-58e4-b2c4-c1a9e15504b1', 1, 'prices-first.csv', 23, 'ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711', 'warehouse', '', 'prices', true, 'upsert', 'cda88dfe5e13cf287c801dd9ad83232df2adee2e8c2316186e6fafed86b7dcb8', 'loaded', 2, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:05:00+00', 6, '2027-01-08 16:22:31.292355+00');
INSERT INTO public.mailtable_deliveries VALUES ('9129d5ba-3a6a-5a9c-ba16-25369f537aac', 'prices', '37e1802a-9c42-5d28-9f8a-329b685522b8', 1, 'prices-second.csv', 18, '7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e', 'warehouse', '', 'prices', true, 'upsert', '29beab36b18170527742b0fa22b37623057e7c8d4ead4213321e8b379ec5c5fd', 'loaded', 1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:06:00+00', 7, '2027-01-08 16:22:31.292355+00');
INSERT INTO public.mailtable_deliveries VALUES ('3fe4bbce-95c8-5119-9241-a9628039ea64', 'prices', 'c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', 1, 'prices-held.csv', 27, '7c728df6ba5fcd100e67c2823af9b8a4cb9f22aba4ef2ae37d77ca6b6274ab04', 'warehouse', '', 'prices', true, 'upsert', '6cb5395c0a531fe67f17512466e7268822f90ffaca5782b3553479889e32f703', 'held', NULL, 0, NULL, 'new_column', NULL, NULL, 'New column(s): note. Add them to the feed''s columns or ignore_columns, and retry.', NULL, '[{"name": "note", "source": "note"}]', NULL, '2026-01-05 09:07:00+00', 8, '2027-01-08 16:22:31.292355+00');
INSERT INTO public.mailtable_deliveries VALUES ('a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0', 'sales', 'cc242eae-615a-5624-bdf4-5d8181fe572f', 1, 'sales-20260104.csv', 19, 'f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3', 'warehouse', '', 'sales', true, 'replace_period', '15bac29836b9137df298bbac0d36a4bc04704de2fd075970629d25cc1ac43606', 'loaded', 1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:10:00+00', 11, '2027-01-08 16:22:31.427174+00');
INSERT INTO public.mailtable_deliveries VALUES ('3fc9883e-4ea9-5950-ac75-ab7a7bd997e7', 'sales', '5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', 1, 'sales-20260105.csv', 19, 'b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f', 'warehouse', '', 'sales', true, 'replace_period', 'ec849218687c84143b62e89bb68511e9b743a2b577642f16778d701caac8fa9e', 'loaded', 1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:11:00+00', 12, '2027-01-08 16:22:31.427174+00');
INSERT INTO public.mailtable_deliveries VALUES ('a6c89347-62e2-5c9b-be6c-e901e2b7e705', 'sales', 'aca77e87-7aee-5609-a25e-29728c5c27e2', 1, 'sales-20260105-corrected.csv', 19, '4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134', 'warehouse', '', 'sales', true, 'replace_period', '2b6b6805127204d0af4077c292328305479e02cbd1889e1b89732dd1233c83df', 'loaded', 1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:12:00+00', 13, '2027-01-08 16:22:31.427174+00');
INSERT INTO public.mailtable_deliveries VALUES ('aab3492f-51c7-55f4-ad91-2a6878411c08', 'types', '137de4ef-1ac9-55f3-aa21-c7a6eecb884e', 1, 'types-20260105.csv', 122, '0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc', 'warehouse', '', 'types', true, 'append', '772d002bec37c0fb6075aecb80205aafa0310b018699bcbebd6000dbce330d5c', 'loaded', 1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:13:00+00', 14, '2027-01-08 16:22:31.496669+00');
INSERT INTO public.mailtable_deliveries VALUES ('fd892c76-771f-5aab-8213-65ad06aa4bcf', 'rates', '3c63ec76-1344-50c5-942b-29d967fd6c89', 1, 'rates-future.csv', 17, '70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7', 'warehouse', '', 'rates', true, 'replace', '22a42977b7cba14b13cbd1b9415a429a064df12a7e0283d12346c1dd5885c325', 'loaded', 1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2090-01-01 00:00:00+00', 16, '2027-01-08 16:22:31.528872+00');
INSERT INTO public.mailtable_deliveries VALUES ('b9199b90-49bb-578c-83bd-cbe791e77004', 'orders', 'ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', 1, 'orders-first.csv', 21, '536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9', 'warehouse', '', 'orders', true, 'append', '651095c051574a88fc6727492c0fe38ab762e2f8cb8d3441f0bdc6540d620545', 'loaded', 2, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:00:00+00', 1, '2027-01-08 16:22:31.585367+00');
INSERT INTO public.mailtable_deliveries VALUES ('dd509a6a-1539-5d8d-bfb8-30e6af9e9d31', 'orders', '393620d6-f916-569e-b383-077439925e58', 1, 'orders-duplicate.csv', 21, '536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9', 'warehouse', '', 'orders', true, 'append', 'e8a7391d8797707a3d75bd8cdde0d6e50372b60e42a68f759119acda310da7bd', 'duplicate', NULL, 0, NULL, 'repeated_file', NULL, NULL, 'The same file came as delivery b9199b90. Release it to load it again.', NULL, NULL, NULL, '2026-01-05 09:01:00+00', 2, '2027-01-08 16:22:31.585367+00');
INSERT INTO public.mailtable_deliveries VALUES ('09d22abb-14b8-5802-a621-3bbc5e9f0d40', 'orders', '9eb33c5d-27e0-5a4e-ad57-7eb576d90795', 1, 'orders-learned.csv', 30, '65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f', 'warehouse', '', 'orders', true, 'append', 'c257f89f52baa70c2b95060eef60e99acfa20ce358fd5f4b68859815d8fb2a2e', 'loaded', 1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-05 09:04:00+00', 5, '2027-01-08 16:22:31.585367+00');
INSERT INTO public.mailtable_deliveries VALUES ('3d79e290-c2d0-575c-b85a-7261269cbf46', 'orders', '2926ac16-9cbe-57e2-b6a6-d92454d16c21', 1, 'orders-undone.csv', 17, 'a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9', 'warehouse', '', 'orders', true, 'append', '9e8d72dc8aadeb091b86cad5766cd5b8fb01f52dcf60f7356d4bff40501cfd69', 'withdrawn', 1, 0, NULL, 'withdrawn', NULL, NULL, 'Undone: 1 row(s) were deleted.', NULL, NULL, NULL, '2026-01-05 09:02:00+00', 3, '2027-01-08 16:22:32.626874+00');
INSERT INTO public.mailtable_deliveries VALUES ('1467b68f-1a00-505c-9d99-b864aa2968ba', 'orders', '465d416f-35e2-5bdf-8360-77c40186a745', 1, 'orders-dismissed.csv', 20, '6408c4f3c4587fd0f884f44e628e2554e3a4e5f081b411704fc9107313c3856f', 'warehouse', '', 'orders', true, 'append', '5fbc74c3e8a01f7836fcc79eb26357acd4623fa95c62d7045e598e82210a8653', 'withdrawn', NULL, 1, NULL, 'withdrawn', 2, 'quantity', 'Dismissed.', NULL, NULL, NULL, '2026-01-05 09:03:00+00', 4, '2027-01-08 16:22:33.116409+00');
INSERT INTO public.mailtable_deliveries VALUES ('6ddf91b5-6b75-56b9-8211-0afae8f2b7eb', 'stock', '18ada723-0f8e-5c4a-94fb-9402b872e229', 1, 'stock-backdated.csv', 21, '7c48e2e24eaf167db54f9c55384856ac894bccc941bd2b58b321ef37e9c0f07f', 'warehouse', '', 'stock', true, 'replace', 'b6f41077d231f97e7d551765df274f507e8ccae5a804a752ce327f86545f64a0', 'superseded', NULL, 0, NULL, 'superseded', NULL, NULL, 'Newer data got there first.', NULL, NULL, NULL, '2026-01-05 08:00:00+00', 18, '2027-01-08 16:22:35.364162+00');
INSERT INTO public.mailtable_deliveries VALUES ('33004d72-3714-51a9-84b1-9ad0cd2158ca', 'rates', '00c2ac4b-34fe-5791-88a8-ff7723ed60e4', 1, 'rates-superseded.csv', 17, '282b1b3ebb29511ea84a4d946a0ecbb396d71daec0bc654e7459db7a38f1ad98', 'warehouse', '', 'rates', true, 'replace', 'da2c739550c4d6b8cad593da7940339133d34cbd31c5ec7345103baa9bd300fe', 'superseded', NULL, 0, NULL, 'superseded', NULL, NULL, 'Newer data got there first.', NULL, NULL, NULL, '2027-01-08 16:22:34+00', 17, '2027-01-08 16:22:35.391021+00');
INSERT INTO public.mailtable_due_times VALUES ('overdue', '2027-01-08 16:22:29.450618+00', '2027-01-08 16:22:29.450618+00', NULL, 'missing');
INSERT INTO public.mailtable_due_times VALUES ('overdue', '2027-01-08 16:22:30.450618+00', '2027-01-08 16:22:30.450618+00', NULL, 'missing');
INSERT INTO public.mailtable_due_times VALUES ('overdue', '2027-01-08 16:22:31.450618+00', '2027-01-08 16:22:31.450618+00', NULL, 'missing');
INSERT INTO public.mailtable_held_files VALUES ('be046e81-1cb1-55a0-bb28-2ac4b126c1f4', '3fe4bbce-95c8-5119-9241-a9628039ea64', NULL, 'prices', NULL);
INSERT INTO public.mailtable_installation VALUES (1, 'gAAAAABrQQ1Ey9BwE40KsR0qjzgyUBzrR8_rnvNlZzuB48fAoYv0XzBzG8JXyFUz5QaF43tI712dXje0DImfYP851giu8R5jog==', 'installation-3d6d902f-7e31-49f3-b930-1670c1a00fd1');
INSERT INTO public.mailtable_learned_columns VALUES ('orders', 'region', 'region', '2027-01-08 16:22:31.344272+00');
INSERT INTO public.mailtable_messages VALUES ('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', 'reports', 1799425346, 1, '651095c051574a88fc6727492c0fe38ab762e2f8cb8d3441f0bdc6540d620545', '259cc7a5c481057d1769c11a2442ea15a8ce4762ac546aaca6a7628dc4ef6bec', '651095c051574a88fc6727492c0fe38ab762e2f8cb8d3441f0bdc6540d620545', true, 'reports@acme.example', 'Résumé orders-first.csv', 'reports@acme.example', 'Résumé orders-first.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-first.csv", "size": 21, "sha256": "536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-first.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-first.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 752, '2026-01/ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a.eml', NULL, NULL, false, NULL, '2026-01-05 09:00:00+00', '2027-01-08 16:22:30.561615+00');
INSERT INTO public.mailtable_messages VALUES ('393620d6-f916-569e-b383-077439925e58', 'reports', 1799425346, 2, 'e8a7391d8797707a3d75bd8cdde0d6e50372b60e42a68f759119acda310da7bd', '8322433d9f35312a9db22c045e7208e11851761c17b9c41d4bd3dc74d2ed9dc9', 'e8a7391d8797707a3d75bd8cdde0d6e50372b60e42a68f759119acda310da7bd', true, 'reports@acme.example', 'Résumé orders-duplicate.csv', 'reports@acme.example', 'Résumé orders-duplicate.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-duplicate.csv", "size": 21, "sha256": "536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-duplicate.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-duplicate.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 764, '2026-01/393620d6-f916-569e-b383-077439925e58.eml', NULL, NULL, false, NULL, '2026-01-05 09:01:00+00', '2027-01-08 16:22:30.566247+00');
INSERT INTO public.mailtable_messages VALUES ('2926ac16-9cbe-57e2-b6a6-d92454d16c21', 'reports', 1799425346, 3, '9e8d72dc8aadeb091b86cad5766cd5b8fb01f52dcf60f7356d4bff40501cfd69', '46e5449b4aa432a7687d14f6f962325740238f94ec034d09336d0a8211a71c97', '9e8d72dc8aadeb091b86cad5766cd5b8fb01f52dcf60f7356d4bff40501cfd69', true, 'reports@acme.example', 'Résumé orders-undone.csv', 'reports@acme.example', 'Résumé orders-undone.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-undone.csv", "size": 17, "sha256": "a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-undone.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-undone.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 751, '2026-01/2926ac16-9cbe-57e2-b6a6-d92454d16c21.eml', NULL, NULL, false, NULL, '2026-01-05 09:02:00+00', '2027-01-08 16:22:30.567359+00');
INSERT INTO public.mailtable_messages VALUES ('465d416f-35e2-5bdf-8360-77c40186a745', 'reports', 1799425346, 4, '5fbc74c3e8a01f7836fcc79eb26357acd4623fa95c62d7045e598e82210a8653', '9734dc3299eff47fe54bd61dc347a0e47e39cda5dde5be30ebbc51b950cb6b6d', '5fbc74c3e8a01f7836fcc79eb26357acd4623fa95c62d7045e598e82210a8653', true, 'reports@acme.example', 'Résumé orders-dismissed.csv', 'reports@acme.example', 'Résumé orders-dismissed.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-dismissed.csv", "size": 20, "sha256": "6408c4f3c4587fd0f884f44e628e2554e3a4e5f081b411704fc9107313c3856f"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-dismissed.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-dismissed.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 764, '2026-01/465d416f-35e2-5bdf-8360-77c40186a745.eml', NULL, NULL, false, NULL, '2026-01-05 09:03:00+00', '2027-01-08 16:22:30.568223+00');
INSERT INTO public.mailtable_messages VALUES ('9eb33c5d-27e0-5a4e-ad57-7eb576d90795', 'reports', 1799425346, 5, 'c257f89f52baa70c2b95060eef60e99acfa20ce358fd5f4b68859815d8fb2a2e', 'd25b9546947d3da2d9eb69578dafce9c43f0fbb76666dfd414d95499c8a907e8', 'c257f89f52baa70c2b95060eef60e99acfa20ce358fd5f4b68859815d8fb2a2e', true, 'reports@acme.example', 'Résumé orders-learned.csv', 'reports@acme.example', 'Résumé orders-learned.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-learned.csv", "size": 30, "sha256": "65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-learned.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-learned.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 770, '2026-01/9eb33c5d-27e0-5a4e-ad57-7eb576d90795.eml', NULL, NULL, false, NULL, '2026-01-05 09:04:00+00', '2027-01-08 16:22:30.569004+00');
INSERT INTO public.mailtable_messages VALUES ('08cde109-d5e8-58e4-b2c4-c1a9e15504b1', 'reports', 1799425346, 6, 'cda88dfe5e13cf287c801dd9ad83232df2adee2e8c2316186e6fafed86b7dcb8', '11488d9bc811cd468d55db2d1788f93c4a7d12a3ac79cf30bda56c67a4467612', 'cda88dfe5e13cf287c801dd9ad83232df2adee2e8c2316186e6fafed86b7dcb8', true, 'reports@acme.example', 'Résumé prices-first.csv', 'reports@acme.example', 'Résumé prices-first.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "prices-first.csv", "size": 23, "sha256": "ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 prices-first.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<prices-first.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 756, '2026-01/08cde109-d5e8-58e4-b2c4-c1a9e15504b1.eml', NULL, NULL, false, NULL, '2026-01-05 09:05:00+00', '2027-01-08 16:22:30.569823+00');
INSERT INTO public.mailtable_messages VALUES ('37e1802a-9c42-5d28-9f8a-329b685522b8', 'reports', 1799425346, 7, '29beab36b18170527742b0fa22b37623057e7c8d4ead4213321e8b379ec5c5fd', '098e8cca5a175352c8b26eb59e59d2a2604dbfb749a450f003211639dacc075e', '29beab36b18170527742b0fa22b37623057e7c8d4ead4213321e8b379ec5c5fd', true, 'reports@acme.example', 'Résumé prices-second.csv', 'reports@acme.example', 'Résumé prices-second.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "prices-second.csv", "size": 18, "sha256": "7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 prices-second.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<prices-second.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 751, '2026-01/37e1802a-9c42-5d28-9f8a-329b685522b8.eml', NULL, NULL, false, NULL, '2026-01-05 09:06:00+00', '2027-01-08 16:22:30.570571+00');
INSERT INTO public.mailtable_messages VALUES ('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', 'reports', 1799425346, 8, '6cb5395c0a531fe67f17512466e7268822f90ffaca5782b3553479889e32f703', 'a6dd0e9e93dd1e2db44d61ab612b92169aa160abd3b7e3228bc237abfb19313c', '6cb5395c0a531fe67f17512466e7268822f90ffaca5782b3553479889e32f703', true, 'reports@acme.example', 'Résumé prices-held.csv', 'reports@acme.example', 'Résumé prices-held.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "prices-held.csv", "size": 27, "sha256": "7c728df6ba5fcd100e67c2823af9b8a4cb9f22aba4ef2ae37d77ca6b6274ab04"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 prices-held.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<prices-held.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 757, '2026-01/c4b46d1f-a8a1-5a45-a6e6-c58805b700c2.eml', NULL, NULL, false, NULL, '2026-01-05 09:07:00+00', '2027-01-08 16:22:30.57131+00');
INSERT INTO public.mailtable_messages VALUES ('656cce5d-9dc3-50b7-9909-12feab495bd9', 'reports', 1799425346, 9, '4cc1679aff364b9b8d1e6e7a00439c67d3a6ee933209dc40db924f62f7d47daf', 'fa0b153aa6cd7fa75bb45c1d142826b32a0db6fe8cb8df473704bf823e52691e', '4cc1679aff364b9b8d1e6e7a00439c67d3a6ee933209dc40db924f62f7d47daf', true, 'reports@acme.example', 'Résumé stock-first.csv', 'reports@acme.example', 'Résumé stock-first.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "stock-first.csv", "size": 21, "sha256": "08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 stock-first.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<stock-first.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 749, '2026-01/656cce5d-9dc3-50b7-9909-12feab495bd9.eml', NULL, NULL, false, NULL, '2026-01-05 09:08:00+00', '2027-01-08 16:22:30.572108+00');
INSERT INTO public.mailtable_messages VALUES ('c1b60e31-2b10-509e-a901-02665d5b40c8', 'reports', 1799425346, 10, '2248f3ad684408f2728522843fd034ed7eddbc601984a3b61e43e0a6c69bfc81', '92e7686d842a7d07e156dd698041423af6df30c2bf51dc88f1391878b818b5d9', '2248f3ad684408f2728522843fd034ed7eddbc601984a3b61e43e0a6c69bfc81', true, 'reports@acme.example', 'Résumé stock-second.csv', 'reports@acme.example', 'Résumé stock-second.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "stock-second.csv", "size": 21, "sha256": "e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 stock-second.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<stock-second.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 752, '2026-01/c1b60e31-2b10-509e-a901-02665d5b40c8.eml', NULL, NULL, false, NULL, '2026-01-05 09:09:00+00', '2027-01-08 16:22:30.572785+00');
INSERT INTO public.mailtable_messages VALUES ('cc242eae-615a-5624-bdf4-5d8181fe572f', 'reports', 1799425346, 11, '15bac29836b9137df298bbac0d36a4bc04704de2fd075970629d25cc1ac43606', '7a797ab814116d282053b675f09b5d154ff2d6eafdc2644da75844beb325df98', '15bac29836b9137df298bbac0d36a4bc04704de2fd075970629d25cc1ac43606', true, 'reports@acme.example', 'Résumé sales-20260104.csv', 'reports@acme.example', 'Résumé sales-20260104.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "sales-20260104.csv", "size": 19, "sha256": "f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 sales-20260104.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<sales-20260104.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 758, '2026-01/cc242eae-615a-5624-bdf4-5d8181fe572f.eml', NULL, NULL, false, NULL, '2026-01-05 09:10:00+00', '2027-01-08 16:22:30.573479+00');
INSERT INTO public.mailtable_messages VALUES ('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', 'reports', 1799425346, 12, 'ec849218687c84143b62e89bb68511e9b743a2b577642f16778d701caac8fa9e', 'c3f073bc47cd7a3ca64296a27388a0b25258553818108540d3bdeb4c959592f5', 'ec849218687c84143b62e89bb68511e9b743a2b577642f16778d701caac8fa9e', true, 'reports@acme.example', 'Résumé sales-20260105.csv', 'reports@acme.example', 'Résumé sales-20260105.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "sales-20260105.csv", "size": 19, "sha256": "b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 sales-20260105.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<sales-20260105.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 758, '2026-01/5735bcd9-d194-56d4-a099-f0ee6cc5b6aa.eml', NULL, NULL, false, NULL, '2026-01-05 09:11:00+00', '2027-01-08 16:22:30.574213+00');
INSERT INTO public.mailtable_messages VALUES ('aca77e87-7aee-5609-a25e-29728c5c27e2', 'reports', 1799425346, 13, '2b6b6805127204d0af4077c292328305479e02cbd1889e1b89732dd1233c83df', 'e98c7c811b469ec6ae57b2e18cc4ed1b62daf561f703a5040b6546bb35588819', '2b6b6805127204d0af4077c292328305479e02cbd1889e1b89732dd1233c83df', true, 'reports@acme.example', 'Résumé sales-20260105-corrected.csv', 'reports@acme.example', 'Résumé sales-20260105-corrected.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "sales-20260105-corrected.csv", "size": 19, "sha256": "4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 sales-20260105-corrected.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<sales-20260105-corrected.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 788, '2026-01/aca77e87-7aee-5609-a25e-29728c5c27e2.eml', NULL, NULL, false, NULL, '2026-01-05 09:12:00+00', '2027-01-08 16:22:30.574923+00');
INSERT INTO public.mailtable_messages VALUES ('137de4ef-1ac9-55f3-aa21-c7a6eecb884e', 'reports', 1799425346, 14, '772d002bec37c0fb6075aecb80205aafa0310b018699bcbebd6000dbce330d5c', '0386feab63ffad599658ab15224515dd3097e05ac6e521f94a4c737387b56232', '772d002bec37c0fb6075aecb80205aafa0310b018699bcbebd6000dbce330d5c', true, 'reports@acme.example', 'Résumé types-20260105.csv', 'reports@acme.example', 'Résumé types-20260105.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "types-20260105.csv", "size": 122, "sha256": "0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 types-20260105.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<types-20260105.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 898, '2026-01/137de4ef-1ac9-55f3-aa21-c7a6eecb884e.eml', NULL, NULL, false, NULL, '2026-01-05 09:13:00+00', '2027-01-08 16:22:30.575699+00');
INSERT INTO public.mailtable_messages VALUES ('3c63ec76-1344-50c5-942b-29d967fd6c89', 'reports', 1799425346, 16, '22a42977b7cba14b13cbd1b9415a429a064df12a7e0283d12346c1dd5885c325', '22f539780f90b1f1e78ca5f2ea5de0244faaba86a21c8da79fa5b33a4025ae01', '22a42977b7cba14b13cbd1b9415a429a064df12a7e0283d12346c1dd5885c325', true, 'reports@acme.example', 'Résumé rates-future.csv', 'reports@acme.example', 'Résumé rates-future.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "rates-future.csv", "size": 17, "sha256": "70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 rates-future.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<rates-future.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 748, '2090-01/3c63ec76-1344-50c5-942b-29d967fd6c89.eml', NULL, NULL, false, NULL, '2090-01-01 00:00:00+00', '2027-01-08 16:22:30.577041+00');
INSERT INTO public.mailtable_messages VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', 'reports', 1799425346, 15, 'c2d8d3b73ce1ff8ca41e761d5e8bed52d93c49ae2edb5a2f60a1da70d27219fd', 'da0e3223bc277043be24769915933a29eb83e0d63e3eb6396200b5c35f7abf1a', 'c2d8d3b73ce1ff8ca41e761d5e8bed52d93c49ae2edb5a2f60a1da70d27219fd', true, 'reports@acme.example', 'Résumé unmatched.csv', 'reports@acme.example', 'Résumé unmatched.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "unmatched.csv", "size": 17, "sha256": "58ed46a7e103b30bb3ce1a2a9348db2bdab74db480d7f90d81ff73be106db1db"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 unmatched.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<unmatched.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 739, '2026-01/2c068de7-c6cf-5411-817b-60f5b7ceb876.eml', 739, NULL, false, NULL, '2026-01-05 09:14:00+00', '2027-01-08 16:22:30.576338+00');
INSERT INTO public.mailtable_messages VALUES ('00c2ac4b-34fe-5791-88a8-ff7723ed60e4', 'reports', 1799425346, 17, 'da2c739550c4d6b8cad593da7940339133d34cbd31c5ec7345103baa9bd300fe', 'a7feb5ed989c6366ae6c6d3715b5805750cf4808e972dc627b618f5a99190358', 'da2c739550c4d6b8cad593da7940339133d34cbd31c5ec7345103baa9bd300fe', true, 'reports@acme.example', 'Résumé rates-superseded.csv', 'reports@acme.example', 'Résumé rates-superseded.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "rates-superseded.csv", "size": 17, "sha256": "282b1b3ebb29511ea84a4d946a0ecbb396d71daec0bc654e7459db7a38f1ad98"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 rates-superseded.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<rates-superseded.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 760, '2027-01/00c2ac4b-34fe-5791-88a8-ff7723ed60e4.eml', NULL, NULL, false, NULL, '2027-01-08 16:22:34+00', '2027-01-08 16:22:34.751442+00');
INSERT INTO public.mailtable_messages VALUES ('18ada723-0f8e-5c4a-94fb-9402b872e229', 'reports', 1799425346, 18, 'b6f41077d231f97e7d551765df274f507e8ccae5a804a752ce327f86545f64a0', '408f7f6491217b44de3979d2f2455da57c27783160f39954f2cb537e297e05ee', 'b6f41077d231f97e7d551765df274f507e8ccae5a804a752ce327f86545f64a0', true, 'reports@acme.example', 'Résumé stock-backdated.csv', 'reports@acme.example', 'Résumé stock-backdated.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "stock-backdated.csv", "size": 21, "sha256": "7c48e2e24eaf167db54f9c55384856ac894bccc941bd2b58b321ef37e9c0f07f"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 stock-backdated.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<stock-backdated.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 761, '2026-01/18ada723-0f8e-5c4a-94fb-9402b872e229.eml', NULL, NULL, false, NULL, '2026-01-05 08:00:00+00', '2027-01-08 16:22:34.75566+00');
INSERT INTO public.mailtable_messages VALUES ('9343ad40-cc9b-5097-aca5-4c7cbce3124d', 'reports', 1799425346, 19, 'b991b437f8c0a57d25507f890a4c79925efaacbc86b4bbc3562996f09f294f92', '91912cde4a898bc27f1d6382dbbfd76f9a55a0ea91735d8c31efe26921c320b0', 'b991b437f8c0a57d25507f890a4c79925efaacbc86b4bbc3562996f09f294f92', true, 'reports@acme.example', 'Résumé orders-routed.csv', 'reports@acme.example', 'Résumé orders-routed.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-routed.csv", "size": 30, "sha256": "590aaba141e298aeae2e56c9773e3146ecc38a1e1f9e43a3d1be33f30e2b4103"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-routed.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-routed.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 767, '2026-01/9343ad40-cc9b-5097-aca5-4c7cbce3124d.eml', NULL, NULL, false, NULL, '2026-01-05 10:00:00+00', '2027-01-08 16:22:35.979685+00');
INSERT INTO public.mailtable_messages VALUES ('47c5ae1e-a9a1-5927-8d02-1cbcab46360b', 'reports', 1799425346, 20, '4decd295dbb98ff4bb3a4b30f9b40def8f1454adac6498f967d3746ab01add54', '5be3fc9e3ba78502417f9f4f8fef30c1902e8ff593a91dc4ac9c6008b83a5e58', '4decd295dbb98ff4bb3a4b30f9b40def8f1454adac6498f967d3746ab01add54', true, 'reports@acme.example', 'Résumé prices-collected.csv', 'reports@acme.example', 'Résumé prices-collected.csv', '[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "prices-collected.csv", "size": 18, "sha256": "adca7fde23eacb3c5bbe71a9d9c07be0b73d52552b29de587cb506e9cd1f7fc5"}]', '[]', '{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 prices-collected.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<prices-collected.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}', NULL, 760, '2026-01/47c5ae1e-a9a1-5927-8d02-1cbcab46360b.eml', NULL, NULL, false, NULL, '2026-01-05 11:00:00+00', '2027-01-08 16:22:36.606756+00');
INSERT INTO public.mailtable_near_misses VALUES ('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', 'overdue', 'filename', '2026-01-05 09:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', 'prices', 'filename', '2026-01-05 09:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', 'rates', 'filename', '2026-01-05 09:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', 'sales', 'filename', '2026-01-05 09:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', 'stock', 'filename', '2026-01-05 09:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', 'types', 'filename', '2026-01-05 09:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('393620d6-f916-569e-b383-077439925e58', 'overdue', 'filename', '2026-01-05 09:01:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('393620d6-f916-569e-b383-077439925e58', 'prices', 'filename', '2026-01-05 09:01:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('393620d6-f916-569e-b383-077439925e58', 'rates', 'filename', '2026-01-05 09:01:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('393620d6-f916-569e-b383-077439925e58', 'sales', 'filename', '2026-01-05 09:01:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('393620d6-f916-569e-b383-077439925e58', 'stock', 'filename', '2026-01-05 09:01:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('393620d6-f916-569e-b383-077439925e58', 'types', 'filename', '2026-01-05 09:01:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2926ac16-9cbe-57e2-b6a6-d92454d16c21', 'overdue', 'filename', '2026-01-05 09:02:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2926ac16-9cbe-57e2-b6a6-d92454d16c21', 'prices', 'filename', '2026-01-05 09:02:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2926ac16-9cbe-57e2-b6a6-d92454d16c21', 'rates', 'filename', '2026-01-05 09:02:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2926ac16-9cbe-57e2-b6a6-d92454d16c21', 'sales', 'filename', '2026-01-05 09:02:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2926ac16-9cbe-57e2-b6a6-d92454d16c21', 'stock', 'filename', '2026-01-05 09:02:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2926ac16-9cbe-57e2-b6a6-d92454d16c21', 'types', 'filename', '2026-01-05 09:02:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('465d416f-35e2-5bdf-8360-77c40186a745', 'overdue', 'filename', '2026-01-05 09:03:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('465d416f-35e2-5bdf-8360-77c40186a745', 'prices', 'filename', '2026-01-05 09:03:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('465d416f-35e2-5bdf-8360-77c40186a745', 'rates', 'filename', '2026-01-05 09:03:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('465d416f-35e2-5bdf-8360-77c40186a745', 'sales', 'filename', '2026-01-05 09:03:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('465d416f-35e2-5bdf-8360-77c40186a745', 'stock', 'filename', '2026-01-05 09:03:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('465d416f-35e2-5bdf-8360-77c40186a745', 'types', 'filename', '2026-01-05 09:03:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9eb33c5d-27e0-5a4e-ad57-7eb576d90795', 'overdue', 'filename', '2026-01-05 09:04:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9eb33c5d-27e0-5a4e-ad57-7eb576d90795', 'prices', 'filename', '2026-01-05 09:04:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9eb33c5d-27e0-5a4e-ad57-7eb576d90795', 'rates', 'filename', '2026-01-05 09:04:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9eb33c5d-27e0-5a4e-ad57-7eb576d90795', 'sales', 'filename', '2026-01-05 09:04:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9eb33c5d-27e0-5a4e-ad57-7eb576d90795', 'stock', 'filename', '2026-01-05 09:04:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9eb33c5d-27e0-5a4e-ad57-7eb576d90795', 'types', 'filename', '2026-01-05 09:04:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('08cde109-d5e8-58e4-b2c4-c1a9e15504b1', 'orders', 'filename', '2026-01-05 09:05:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('08cde109-d5e8-58e4-b2c4-c1a9e15504b1', 'overdue', 'filename', '2026-01-05 09:05:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('08cde109-d5e8-58e4-b2c4-c1a9e15504b1', 'rates', 'filename', '2026-01-05 09:05:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('08cde109-d5e8-58e4-b2c4-c1a9e15504b1', 'sales', 'filename', '2026-01-05 09:05:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('08cde109-d5e8-58e4-b2c4-c1a9e15504b1', 'stock', 'filename', '2026-01-05 09:05:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('08cde109-d5e8-58e4-b2c4-c1a9e15504b1', 'types', 'filename', '2026-01-05 09:05:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('37e1802a-9c42-5d28-9f8a-329b685522b8', 'orders', 'filename', '2026-01-05 09:06:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('37e1802a-9c42-5d28-9f8a-329b685522b8', 'overdue', 'filename', '2026-01-05 09:06:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('37e1802a-9c42-5d28-9f8a-329b685522b8', 'rates', 'filename', '2026-01-05 09:06:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('37e1802a-9c42-5d28-9f8a-329b685522b8', 'sales', 'filename', '2026-01-05 09:06:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('37e1802a-9c42-5d28-9f8a-329b685522b8', 'stock', 'filename', '2026-01-05 09:06:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('37e1802a-9c42-5d28-9f8a-329b685522b8', 'types', 'filename', '2026-01-05 09:06:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', 'orders', 'filename', '2026-01-05 09:07:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', 'overdue', 'filename', '2026-01-05 09:07:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', 'rates', 'filename', '2026-01-05 09:07:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', 'sales', 'filename', '2026-01-05 09:07:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', 'stock', 'filename', '2026-01-05 09:07:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', 'types', 'filename', '2026-01-05 09:07:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('656cce5d-9dc3-50b7-9909-12feab495bd9', 'orders', 'filename', '2026-01-05 09:08:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('656cce5d-9dc3-50b7-9909-12feab495bd9', 'overdue', 'filename', '2026-01-05 09:08:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('656cce5d-9dc3-50b7-9909-12feab495bd9', 'prices', 'filename', '2026-01-05 09:08:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('656cce5d-9dc3-50b7-9909-12feab495bd9', 'rates', 'filename', '2026-01-05 09:08:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('656cce5d-9dc3-50b7-9909-12feab495bd9', 'sales', 'filename', '2026-01-05 09:08:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('656cce5d-9dc3-50b7-9909-12feab495bd9', 'types', 'filename', '2026-01-05 09:08:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c1b60e31-2b10-509e-a901-02665d5b40c8', 'orders', 'filename', '2026-01-05 09:09:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c1b60e31-2b10-509e-a901-02665d5b40c8', 'overdue', 'filename', '2026-01-05 09:09:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c1b60e31-2b10-509e-a901-02665d5b40c8', 'prices', 'filename', '2026-01-05 09:09:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c1b60e31-2b10-509e-a901-02665d5b40c8', 'rates', 'filename', '2026-01-05 09:09:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c1b60e31-2b10-509e-a901-02665d5b40c8', 'sales', 'filename', '2026-01-05 09:09:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('c1b60e31-2b10-509e-a901-02665d5b40c8', 'types', 'filename', '2026-01-05 09:09:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('cc242eae-615a-5624-bdf4-5d8181fe572f', 'orders', 'filename', '2026-01-05 09:10:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('cc242eae-615a-5624-bdf4-5d8181fe572f', 'overdue', 'filename', '2026-01-05 09:10:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('cc242eae-615a-5624-bdf4-5d8181fe572f', 'prices', 'filename', '2026-01-05 09:10:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('cc242eae-615a-5624-bdf4-5d8181fe572f', 'rates', 'filename', '2026-01-05 09:10:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('cc242eae-615a-5624-bdf4-5d8181fe572f', 'stock', 'filename', '2026-01-05 09:10:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('cc242eae-615a-5624-bdf4-5d8181fe572f', 'types', 'filename', '2026-01-05 09:10:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', 'orders', 'filename', '2026-01-05 09:11:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', 'overdue', 'filename', '2026-01-05 09:11:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', 'prices', 'filename', '2026-01-05 09:11:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', 'rates', 'filename', '2026-01-05 09:11:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', 'stock', 'filename', '2026-01-05 09:11:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', 'types', 'filename', '2026-01-05 09:11:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('aca77e87-7aee-5609-a25e-29728c5c27e2', 'orders', 'filename', '2026-01-05 09:12:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('aca77e87-7aee-5609-a25e-29728c5c27e2', 'overdue', 'filename', '2026-01-05 09:12:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('aca77e87-7aee-5609-a25e-29728c5c27e2', 'prices', 'filename', '2026-01-05 09:12:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('aca77e87-7aee-5609-a25e-29728c5c27e2', 'rates', 'filename', '2026-01-05 09:12:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('aca77e87-7aee-5609-a25e-29728c5c27e2', 'stock', 'filename', '2026-01-05 09:12:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('aca77e87-7aee-5609-a25e-29728c5c27e2', 'types', 'filename', '2026-01-05 09:12:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('137de4ef-1ac9-55f3-aa21-c7a6eecb884e', 'orders', 'filename', '2026-01-05 09:13:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('137de4ef-1ac9-55f3-aa21-c7a6eecb884e', 'overdue', 'filename', '2026-01-05 09:13:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('137de4ef-1ac9-55f3-aa21-c7a6eecb884e', 'prices', 'filename', '2026-01-05 09:13:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('137de4ef-1ac9-55f3-aa21-c7a6eecb884e', 'rates', 'filename', '2026-01-05 09:13:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('137de4ef-1ac9-55f3-aa21-c7a6eecb884e', 'sales', 'filename', '2026-01-05 09:13:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('137de4ef-1ac9-55f3-aa21-c7a6eecb884e', 'stock', 'filename', '2026-01-05 09:13:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', 'orders', 'filename', '2026-01-05 09:14:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', 'overdue', 'filename', '2026-01-05 09:14:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', 'prices', 'filename', '2026-01-05 09:14:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', 'rates', 'filename', '2026-01-05 09:14:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', 'sales', 'filename', '2026-01-05 09:14:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', 'stock', 'filename', '2026-01-05 09:14:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', 'types', 'filename', '2026-01-05 09:14:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('3c63ec76-1344-50c5-942b-29d967fd6c89', 'orders', 'filename', '2090-01-01 00:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('3c63ec76-1344-50c5-942b-29d967fd6c89', 'overdue', 'filename', '2090-01-01 00:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('3c63ec76-1344-50c5-942b-29d967fd6c89', 'prices', 'filename', '2090-01-01 00:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('3c63ec76-1344-50c5-942b-29d967fd6c89', 'sales', 'filename', '2090-01-01 00:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('3c63ec76-1344-50c5-942b-29d967fd6c89', 'stock', 'filename', '2090-01-01 00:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('3c63ec76-1344-50c5-942b-29d967fd6c89', 'types', 'filename', '2090-01-01 00:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('18ada723-0f8e-5c4a-94fb-9402b872e229', 'orders', 'filename', '2026-01-05 08:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('18ada723-0f8e-5c4a-94fb-9402b872e229', 'overdue', 'filename', '2026-01-05 08:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('18ada723-0f8e-5c4a-94fb-9402b872e229', 'prices', 'filename', '2026-01-05 08:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('18ada723-0f8e-5c4a-94fb-9402b872e229', 'rates', 'filename', '2026-01-05 08:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('18ada723-0f8e-5c4a-94fb-9402b872e229', 'sales', 'filename', '2026-01-05 08:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('18ada723-0f8e-5c4a-94fb-9402b872e229', 'types', 'filename', '2026-01-05 08:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('00c2ac4b-34fe-5791-88a8-ff7723ed60e4', 'orders', 'filename', '2027-01-08 16:22:34+00');
INSERT INTO public.mailtable_near_misses VALUES ('00c2ac4b-34fe-5791-88a8-ff7723ed60e4', 'overdue', 'filename', '2027-01-08 16:22:34+00');
INSERT INTO public.mailtable_near_misses VALUES ('00c2ac4b-34fe-5791-88a8-ff7723ed60e4', 'prices', 'filename', '2027-01-08 16:22:34+00');
INSERT INTO public.mailtable_near_misses VALUES ('00c2ac4b-34fe-5791-88a8-ff7723ed60e4', 'sales', 'filename', '2027-01-08 16:22:34+00');
INSERT INTO public.mailtable_near_misses VALUES ('00c2ac4b-34fe-5791-88a8-ff7723ed60e4', 'stock', 'filename', '2027-01-08 16:22:34+00');
INSERT INTO public.mailtable_near_misses VALUES ('00c2ac4b-34fe-5791-88a8-ff7723ed60e4', 'types', 'filename', '2027-01-08 16:22:34+00');
INSERT INTO public.mailtable_near_misses VALUES ('9343ad40-cc9b-5097-aca5-4c7cbce3124d', 'overdue', 'filename', '2026-01-05 10:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9343ad40-cc9b-5097-aca5-4c7cbce3124d', 'prices', 'filename', '2026-01-05 10:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9343ad40-cc9b-5097-aca5-4c7cbce3124d', 'rates', 'filename', '2026-01-05 10:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9343ad40-cc9b-5097-aca5-4c7cbce3124d', 'sales', 'filename', '2026-01-05 10:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9343ad40-cc9b-5097-aca5-4c7cbce3124d', 'stock', 'filename', '2026-01-05 10:00:00+00');
INSERT INTO public.mailtable_near_misses VALUES ('9343ad40-cc9b-5097-aca5-4c7cbce3124d', 'types', 'filename', '2026-01-05 10:00:00+00');
INSERT INTO public.mailtable_notifications VALUES (1, '948ccd6d-6edf-5e8b-9724-77fa9eb2e685', 'feed-overdue', 'a06db495-af78-4d92-8011-d7c179ae3539', 'overdue', 'reminder', 'email', 'a63a7b79d36c9d6ad331e4c8aa9fe970d11b8d28f684da2baf89e63b8f170577', '{"id": "948ccd6d-6edf-5e8b-9724-77fa9eb2e685", "type": "feed-overdue", "timestamp": "2027-01-08T16:22:31.646866Z", "feed": "overdue", "feeds": ["overdue"], "title": "Feed overdue is overdue", "lines": ["Mail from reports@acme.example with the subject \"R\u00e9sum\u00e9 unmatched.csv\" arrived Mon 2026-01-05 09:14 UTC. It did not match the feed''s filename rule.", "The deadline was Fri 2027-01-08 16:22 UTC. It has missed 3 due times.", "No file has loaded yet."], "url": "http://127.0.0.1:8080/messages/2c068de7-c6cf-5411-817b-60f5b7ceb876", "cause": "unmatched", "stage": "first", "inbox": null, "breach_id": "a06db495-af78-4d92-8011-d7c179ae3539", "deadline": "2027-01-08T16:22:29.450618Z", "last_received_at": null, "count": null}', '2027-01-08 16:22:31.646866+00', 2, '2027-01-08 16:22:39.454+00', NULL, NULL, 'Email needs MAILTABLE_SMTP_HOST, and an address in MAILTABLE_SMTP_FROM.');
INSERT INTO public.mailtable_outbox VALUES (1, 'feed-matched', 'orders', '{}', '2026-01-05 09:00:00+00', '2027-01-08 16:22:30.48249+00', 15);
INSERT INTO public.mailtable_outbox VALUES (2, 'dead-letter', 'feed-matched', '{"id":"5864ecab-4381-5a4c-8957-291c41b061f8","time":"2027-01-08T16:22:30.462883Z","letter_id":"843fa2ab-5578-5725-8f86-226896f8ebc0","original_topic":"feed-matched","reason":"Not understood (id: missing, time: missing, feed: missing, message_id: missing, files: missing).","body":"{}"}', '2027-01-08 16:22:30.462883+00', '2027-01-08 16:22:30.502279+00', 15);
INSERT INTO public.mailtable_outbox VALUES (30, 'feed-matched', 'sales', '{"id":"0db56706-21f2-51bd-abad-07ea4ae291bd","time":"2027-01-08T16:22:30.638695Z","feed":"sales","message_id":"5735bcd9-d194-56d4-a099-f0ee6cc5b6aa","files":[{"part":1,"filename":"sales-20260105.csv","size":19,"sha256":"b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (31, 'feed-matched', 'sales', '{"id":"38926bff-3ddd-58c6-99a7-90442a07e8c0","time":"2027-01-08T16:22:30.638695Z","feed":"sales","message_id":"aca77e87-7aee-5609-a25e-29728c5c27e2","files":[{"part":1,"filename":"sales-20260105-corrected.csv","size":19,"sha256":"4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (19, 'feed-matched', 'orders', '{"id":"49d4365b-5e8d-5a77-aa86-82a4050c0e8e","time":"2027-01-08T16:22:30.638695Z","feed":"orders","message_id":"ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a","files":[{"part":1,"filename":"orders-first.csv","size":21,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (20, 'feed-matched', 'orders', '{"id":"b934f71a-bdf2-5b5a-948b-1e74dc581788","time":"2027-01-08T16:22:30.638695Z","feed":"orders","message_id":"393620d6-f916-569e-b383-077439925e58","files":[{"part":1,"filename":"orders-duplicate.csv","size":21,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (21, 'feed-matched', 'orders', '{"id":"0be5ee79-2bbc-53fb-933c-87b110a2f74a","time":"2027-01-08T16:22:30.638695Z","feed":"orders","message_id":"2926ac16-9cbe-57e2-b6a6-d92454d16c21","files":[{"part":1,"filename":"orders-undone.csv","size":17,"sha256":"a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (22, 'feed-matched', 'orders', '{"id":"9c990811-fe80-5c5d-a1ac-6657d680f6d9","time":"2027-01-08T16:22:30.638695Z","feed":"orders","message_id":"465d416f-35e2-5bdf-8360-77c40186a745","files":[{"part":1,"filename":"orders-dismissed.csv","size":20,"sha256":"6408c4f3c4587fd0f884f44e628e2554e3a4e5f081b411704fc9107313c3856f"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (23, 'feed-matched', 'orders', '{"id":"3bc72fdf-9216-5363-abbc-804e644194e5","time":"2027-01-08T16:22:30.638695Z","feed":"orders","message_id":"9eb33c5d-27e0-5a4e-ad57-7eb576d90795","files":[{"part":1,"filename":"orders-learned.csv","size":30,"sha256":"65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (24, 'feed-matched', 'prices', '{"id":"012e9a08-6ab9-51c8-9259-16dea1668832","time":"2027-01-08T16:22:30.638695Z","feed":"prices","message_id":"08cde109-d5e8-58e4-b2c4-c1a9e15504b1","files":[{"part":1,"filename":"prices-first.csv","size":23,"sha256":"ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (25, 'feed-matched', 'prices', '{"id":"4f63524a-c146-572a-9ddd-9d9508a91512","time":"2027-01-08T16:22:30.638695Z","feed":"prices","message_id":"37e1802a-9c42-5d28-9f8a-329b685522b8","files":[{"part":1,"filename":"prices-second.csv","size":18,"sha256":"7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (26, 'feed-matched', 'prices', '{"id":"12d070d0-e073-5ec0-b076-a1d4cc69391f","time":"2027-01-08T16:22:30.638695Z","feed":"prices","message_id":"c4b46d1f-a8a1-5a45-a6e6-c58805b700c2","files":[{"part":1,"filename":"prices-held.csv","size":27,"sha256":"7c728df6ba5fcd100e67c2823af9b8a4cb9f22aba4ef2ae37d77ca6b6274ab04"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (27, 'feed-matched', 'stock', '{"id":"fa329235-478d-50d1-a674-67f588b72fdb","time":"2027-01-08T16:22:30.638695Z","feed":"stock","message_id":"656cce5d-9dc3-50b7-9909-12feab495bd9","files":[{"part":1,"filename":"stock-first.csv","size":21,"sha256":"08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (28, 'feed-matched', 'stock', '{"id":"c8c296db-5e03-557f-9504-e77cb949ba6c","time":"2027-01-08T16:22:30.638695Z","feed":"stock","message_id":"c1b60e31-2b10-509e-a901-02665d5b40c8","files":[{"part":1,"filename":"stock-second.csv","size":21,"sha256":"e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (29, 'feed-matched', 'sales', '{"id":"ea328704-4f93-5ea6-a820-7aeedcb88d22","time":"2027-01-08T16:22:30.638695Z","feed":"sales","message_id":"cc242eae-615a-5624-bdf4-5d8181fe572f","files":[{"part":1,"filename":"sales-20260104.csv","size":19,"sha256":"f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (32, 'feed-matched', 'types', '{"id":"3219221e-0686-5968-b39c-b95c877d59ec","time":"2027-01-08T16:22:30.638695Z","feed":"types","message_id":"137de4ef-1ac9-55f3-aa21-c7a6eecb884e","files":[{"part":1,"filename":"types-20260105.csv","size":122,"sha256":"0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (33, 'message-unmatched', 'reports', '{"id":"1837a082-82a6-5e99-9a46-5365c98f61a2","time":"2027-01-08T16:22:30.638695Z","message_id":"2c068de7-c6cf-5411-817b-60f5b7ceb876","inbox":"reports"}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (34, 'feed-matched', 'rates', '{"id":"967f4921-ea18-5425-8b32-1153956782ec","time":"2027-01-08T16:22:30.638695Z","feed":"rates","message_id":"3c63ec76-1344-50c5-942b-29d967fd6c89","files":[{"part":1,"filename":"rates-future.csv","size":17,"sha256":"70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7"}]}', '2027-01-08 16:22:30.638695+00', '2027-01-08 16:22:30.725418+00', 15);
INSERT INTO public.mailtable_outbox VALUES (44, 'delivery-loaded', 'rates', '{"id":"846523c4-91a0-559c-a518-3f0d194cd706","time":"2027-01-08T16:22:31.528872Z","delivery_id":"fd892c76-771f-5aab-8213-65ad06aa4bcf","message_id":"3c63ec76-1344-50c5-942b-29d967fd6c89","feed":"rates","destination":"warehouse","table_schema":"public","table":"rates","mode":"replace","rows":1,"sha256":"70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2090-01-01T00:00:00Z"}', '2027-01-08 16:22:31.528872+00', '2027-01-08 16:22:31.592256+00', 15);
INSERT INTO public.mailtable_outbox VALUES (45, 'delivery-loaded', 'orders', '{"id":"8ac7fb38-0bdb-55e3-b29b-987ddcba00c2","time":"2027-01-08T16:22:31.585367Z","delivery_id":"b9199b90-49bb-578c-83bd-cbe791e77004","message_id":"ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a","feed":"orders","destination":"warehouse","table_schema":"public","table":"orders","mode":"append","rows":2,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:00:00Z"}', '2027-01-08 16:22:31.585367+00', '2027-01-08 16:22:31.634071+00', 15);
INSERT INTO public.mailtable_outbox VALUES (46, 'delivery-loaded', 'orders', '{"id":"726b2c81-5b96-50dd-8160-08ba621b28f3","time":"2027-01-08T16:22:31.585367Z","delivery_id":"3d79e290-c2d0-575c-b85a-7261269cbf46","message_id":"2926ac16-9cbe-57e2-b6a6-d92454d16c21","feed":"orders","destination":"warehouse","table_schema":"public","table":"orders","mode":"append","rows":1,"sha256":"a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:02:00Z"}', '2027-01-08 16:22:31.585367+00', '2027-01-08 16:22:31.634071+00', 15);
INSERT INTO public.mailtable_outbox VALUES (47, 'delivery-held', 'orders', '{"id":"28137250-e8f0-5a06-8e18-b664ae9812d5","time":"2027-01-08T16:22:31.585367Z","delivery_id":"1467b68f-1a00-505c-9d99-b864aa2968ba","message_id":"465d416f-35e2-5bdf-8360-77c40186a745","feed":"orders","code":"bad_value","row":2,"column":"quantity"}', '2027-01-08 16:22:31.585367+00', '2027-01-08 16:22:31.634071+00', 15);
INSERT INTO public.mailtable_outbox VALUES (48, 'delivery-loaded', 'orders', '{"id":"ba04a028-04f2-57f6-9530-92ed94a12982","time":"2027-01-08T16:22:31.585367Z","delivery_id":"09d22abb-14b8-5802-a621-3bbc5e9f0d40","message_id":"9eb33c5d-27e0-5a4e-ad57-7eb576d90795","feed":"orders","destination":"warehouse","table_schema":"public","table":"orders","mode":"append","rows":1,"sha256":"65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:04:00Z"}', '2027-01-08 16:22:31.585367+00', '2027-01-08 16:22:31.634071+00', 15);
INSERT INTO public.mailtable_outbox VALUES (3, 'message-fetched', 'reports', '{"id":"72678b30-bb68-584d-8e6d-17718c02932a","time":"2027-01-08T16:22:30.561615Z","message_id":"ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a","inbox":"reports","received_at":"2026-01-05T09:00:00Z","fingerprint":"651095c051574a88fc6727492c0fe38ab762e2f8cb8d3441f0bdc6540d620545","original":"2026-01/ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-first.csv","size":21,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]}', '2027-01-08 16:22:30.561615+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (4, 'message-fetched', 'reports', '{"id":"406224f2-b95d-5f30-adfc-4ba5c75fc372","time":"2027-01-08T16:22:30.566247Z","message_id":"393620d6-f916-569e-b383-077439925e58","inbox":"reports","received_at":"2026-01-05T09:01:00Z","fingerprint":"e8a7391d8797707a3d75bd8cdde0d6e50372b60e42a68f759119acda310da7bd","original":"2026-01/393620d6-f916-569e-b383-077439925e58.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-duplicate.csv","size":21,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]}', '2027-01-08 16:22:30.566247+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (5, 'message-fetched', 'reports', '{"id":"70f54517-fc80-5d9c-9a5f-6cef8fe0bac4","time":"2027-01-08T16:22:30.567359Z","message_id":"2926ac16-9cbe-57e2-b6a6-d92454d16c21","inbox":"reports","received_at":"2026-01-05T09:02:00Z","fingerprint":"9e8d72dc8aadeb091b86cad5766cd5b8fb01f52dcf60f7356d4bff40501cfd69","original":"2026-01/2926ac16-9cbe-57e2-b6a6-d92454d16c21.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-undone.csv","size":17,"sha256":"a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9"}]}', '2027-01-08 16:22:30.567359+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (6, 'message-fetched', 'reports', '{"id":"d9233680-08b9-55b0-8f06-dd9a02806704","time":"2027-01-08T16:22:30.568223Z","message_id":"465d416f-35e2-5bdf-8360-77c40186a745","inbox":"reports","received_at":"2026-01-05T09:03:00Z","fingerprint":"5fbc74c3e8a01f7836fcc79eb26357acd4623fa95c62d7045e598e82210a8653","original":"2026-01/465d416f-35e2-5bdf-8360-77c40186a745.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-dismissed.csv","size":20,"sha256":"6408c4f3c4587fd0f884f44e628e2554e3a4e5f081b411704fc9107313c3856f"}]}', '2027-01-08 16:22:30.568223+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (7, 'message-fetched', 'reports', '{"id":"e287af79-02be-5a21-af12-846abd689051","time":"2027-01-08T16:22:30.569004Z","message_id":"9eb33c5d-27e0-5a4e-ad57-7eb576d90795","inbox":"reports","received_at":"2026-01-05T09:04:00Z","fingerprint":"c257f89f52baa70c2b95060eef60e99acfa20ce358fd5f4b68859815d8fb2a2e","original":"2026-01/9eb33c5d-27e0-5a4e-ad57-7eb576d90795.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-learned.csv","size":30,"sha256":"65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f"}]}', '2027-01-08 16:22:30.569004+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (8, 'message-fetched', 'reports', '{"id":"838d107d-20ce-57c0-8986-8243e1296ce2","time":"2027-01-08T16:22:30.569823Z","message_id":"08cde109-d5e8-58e4-b2c4-c1a9e15504b1","inbox":"reports","received_at":"2026-01-05T09:05:00Z","fingerprint":"cda88dfe5e13cf287c801dd9ad83232df2adee2e8c2316186e6fafed86b7dcb8","original":"2026-01/08cde109-d5e8-58e4-b2c4-c1a9e15504b1.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"prices-first.csv","size":23,"sha256":"ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711"}]}', '2027-01-08 16:22:30.569823+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (9, 'message-fetched', 'reports', '{"id":"f6d61f87-1785-59af-8085-b9e5e73595c5","time":"2027-01-08T16:22:30.570571Z","message_id":"37e1802a-9c42-5d28-9f8a-329b685522b8","inbox":"reports","received_at":"2026-01-05T09:06:00Z","fingerprint":"29beab36b18170527742b0fa22b37623057e7c8d4ead4213321e8b379ec5c5fd","original":"2026-01/37e1802a-9c42-5d28-9f8a-329b685522b8.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"prices-second.csv","size":18,"sha256":"7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e"}]}', '2027-01-08 16:22:30.570571+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (10, 'message-fetched', 'reports', '{"id":"7527ac7c-5ece-5c41-9ea2-54e237bd63ec","time":"2027-01-08T16:22:30.571310Z","message_id":"c4b46d1f-a8a1-5a45-a6e6-c58805b700c2","inbox":"reports","received_at":"2026-01-05T09:07:00Z","fingerprint":"6cb5395c0a531fe67f17512466e7268822f90ffaca5782b3553479889e32f703","original":"2026-01/c4b46d1f-a8a1-5a45-a6e6-c58805b700c2.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"prices-held.csv","size":27,"sha256":"7c728df6ba5fcd100e67c2823af9b8a4cb9f22aba4ef2ae37d77ca6b6274ab04"}]}', '2027-01-08 16:22:30.57131+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (11, 'message-fetched', 'reports', '{"id":"1b81d87b-aca0-5396-8c07-e4eb397d290d","time":"2027-01-08T16:22:30.572108Z","message_id":"656cce5d-9dc3-50b7-9909-12feab495bd9","inbox":"reports","received_at":"2026-01-05T09:08:00Z","fingerprint":"4cc1679aff364b9b8d1e6e7a00439c67d3a6ee933209dc40db924f62f7d47daf","original":"2026-01/656cce5d-9dc3-50b7-9909-12feab495bd9.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"stock-first.csv","size":21,"sha256":"08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991"}]}', '2027-01-08 16:22:30.572108+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (12, 'message-fetched', 'reports', '{"id":"0388d9c7-a5fa-5f14-96f4-ed6c3b8ddd63","time":"2027-01-08T16:22:30.572785Z","message_id":"c1b60e31-2b10-509e-a901-02665d5b40c8","inbox":"reports","received_at":"2026-01-05T09:09:00Z","fingerprint":"2248f3ad684408f2728522843fd034ed7eddbc601984a3b61e43e0a6c69bfc81","original":"2026-01/c1b60e31-2b10-509e-a901-02665d5b40c8.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"stock-second.csv","size":21,"sha256":"e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e"}]}', '2027-01-08 16:22:30.572785+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (13, 'message-fetched', 'reports', '{"id":"0111286c-3356-5bb1-afb5-8777f360924c","time":"2027-01-08T16:22:30.573479Z","message_id":"cc242eae-615a-5624-bdf4-5d8181fe572f","inbox":"reports","received_at":"2026-01-05T09:10:00Z","fingerprint":"15bac29836b9137df298bbac0d36a4bc04704de2fd075970629d25cc1ac43606","original":"2026-01/cc242eae-615a-5624-bdf4-5d8181fe572f.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"sales-20260104.csv","size":19,"sha256":"f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3"}]}', '2027-01-08 16:22:30.573479+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (38, 'delivery-loaded', 'prices', '{"id":"d74c297c-4126-5039-b015-31429600376a","time":"2027-01-08T16:22:31.292355Z","delivery_id":"9129d5ba-3a6a-5a9c-ba16-25369f537aac","message_id":"37e1802a-9c42-5d28-9f8a-329b685522b8","feed":"prices","destination":"warehouse","table_schema":"public","table":"prices","mode":"upsert","rows":1,"sha256":"7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e","id_column":"_delivery_id","key_columns":["sku"],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:06:00Z"}', '2027-01-08 16:22:31.292355+00', '2027-01-08 16:22:31.436806+00', 15);
INSERT INTO public.mailtable_outbox VALUES (14, 'message-fetched', 'reports', '{"id":"0ac60000-f334-56b5-8172-51bcfc811e97","time":"2027-01-08T16:22:30.574213Z","message_id":"5735bcd9-d194-56d4-a099-f0ee6cc5b6aa","inbox":"reports","received_at":"2026-01-05T09:11:00Z","fingerprint":"ec849218687c84143b62e89bb68511e9b743a2b577642f16778d701caac8fa9e","original":"2026-01/5735bcd9-d194-56d4-a099-f0ee6cc5b6aa.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"sales-20260105.csv","size":19,"sha256":"b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f"}]}', '2027-01-08 16:22:30.574213+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (15, 'message-fetched', 'reports', '{"id":"a567d2d4-109f-57bd-b47f-23e16a274801","time":"2027-01-08T16:22:30.574923Z","message_id":"aca77e87-7aee-5609-a25e-29728c5c27e2","inbox":"reports","received_at":"2026-01-05T09:12:00Z","fingerprint":"2b6b6805127204d0af4077c292328305479e02cbd1889e1b89732dd1233c83df","original":"2026-01/aca77e87-7aee-5609-a25e-29728c5c27e2.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"sales-20260105-corrected.csv","size":19,"sha256":"4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134"}]}', '2027-01-08 16:22:30.574923+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (16, 'message-fetched', 'reports', '{"id":"d243c46e-cfb9-550a-a3f1-62edaa1e5e8e","time":"2027-01-08T16:22:30.575699Z","message_id":"137de4ef-1ac9-55f3-aa21-c7a6eecb884e","inbox":"reports","received_at":"2026-01-05T09:13:00Z","fingerprint":"772d002bec37c0fb6075aecb80205aafa0310b018699bcbebd6000dbce330d5c","original":"2026-01/137de4ef-1ac9-55f3-aa21-c7a6eecb884e.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"types-20260105.csv","size":122,"sha256":"0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc"}]}', '2027-01-08 16:22:30.575699+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (17, 'message-fetched', 'reports', '{"id":"226ba463-3d47-5197-ab06-dbcf118cdf32","time":"2027-01-08T16:22:30.576338Z","message_id":"2c068de7-c6cf-5411-817b-60f5b7ceb876","inbox":"reports","received_at":"2026-01-05T09:14:00Z","fingerprint":"c2d8d3b73ce1ff8ca41e761d5e8bed52d93c49ae2edb5a2f60a1da70d27219fd","original":"2026-01/2c068de7-c6cf-5411-817b-60f5b7ceb876.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"unmatched.csv","size":17,"sha256":"58ed46a7e103b30bb3ce1a2a9348db2bdab74db480d7f90d81ff73be106db1db"}]}', '2027-01-08 16:22:30.576338+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (18, 'message-fetched', 'reports', '{"id":"1f3aba4b-0800-54f6-82de-f72ffc72346f","time":"2027-01-08T16:22:30.577041Z","message_id":"3c63ec76-1344-50c5-942b-29d967fd6c89","inbox":"reports","received_at":"2090-01-01T00:00:00Z","fingerprint":"22a42977b7cba14b13cbd1b9415a429a064df12a7e0283d12346c1dd5885c325","original":"2090-01/3c63ec76-1344-50c5-942b-29d967fd6c89.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"rates-future.csv","size":17,"sha256":"70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7"}]}', '2027-01-08 16:22:30.577041+00', '2027-01-08 16:22:30.663782+00', 15);
INSERT INTO public.mailtable_outbox VALUES (35, 'delivery-loaded', 'stock', '{"id":"a6983594-8f62-578c-99d6-71354bce75f3","time":"2027-01-08T16:22:31.282781Z","delivery_id":"89f9677f-3b4d-53bd-919c-7e82b20f36f1","message_id":"656cce5d-9dc3-50b7-9909-12feab495bd9","feed":"stock","destination":"warehouse","table_schema":"public","table":"stock","mode":"replace","rows":2,"sha256":"08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:08:00Z"}', '2027-01-08 16:22:31.282781+00', '2027-01-08 16:22:31.345819+00', 15);
INSERT INTO public.mailtable_outbox VALUES (36, 'delivery-loaded', 'stock', '{"id":"51221b56-0bc1-5b8a-9598-2869ca13e748","time":"2027-01-08T16:22:31.282781Z","delivery_id":"09be4e29-9647-5ad3-82d5-0ee8de521813","message_id":"c1b60e31-2b10-509e-a901-02665d5b40c8","feed":"stock","destination":"warehouse","table_schema":"public","table":"stock","mode":"replace","rows":2,"sha256":"e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:09:00Z"}', '2027-01-08 16:22:31.282781+00', '2027-01-08 16:22:31.345819+00', 15);
INSERT INTO public.mailtable_outbox VALUES (37, 'delivery-loaded', 'prices', '{"id":"c6576bcb-62f0-5fc0-906a-ae9e9d2e380c","time":"2027-01-08T16:22:31.292355Z","delivery_id":"40de532f-970d-5c89-af82-0dee7eb9f7a9","message_id":"08cde109-d5e8-58e4-b2c4-c1a9e15504b1","feed":"prices","destination":"warehouse","table_schema":"public","table":"prices","mode":"upsert","rows":2,"sha256":"ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711","id_column":"_delivery_id","key_columns":["sku"],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:05:00Z"}', '2027-01-08 16:22:31.292355+00', '2027-01-08 16:22:31.436806+00', 15);
INSERT INTO public.mailtable_outbox VALUES (39, 'delivery-held', 'prices', '{"id":"be046e81-1cb1-55a0-bb28-2ac4b126c1f4","time":"2027-01-08T16:22:31.292355Z","delivery_id":"3fe4bbce-95c8-5119-9241-a9628039ea64","message_id":"c4b46d1f-a8a1-5a45-a6e6-c58805b700c2","feed":"prices","code":"new_column","row":null,"column":null}', '2027-01-08 16:22:31.292355+00', '2027-01-08 16:22:31.436806+00', 15);
INSERT INTO public.mailtable_outbox VALUES (49, 'feed-overdue', 'overdue', '{"id":"a3236cea-92a0-5d86-858e-647f7e8615fb","time":"2027-01-08T16:22:31.646866Z","breach_id":"a06db495-af78-4d92-8011-d7c179ae3539","feed":"overdue","deadline":"2027-01-08T16:22:29.450618Z","last_received_at":null,"cause":"unmatched","detail":"Mail from reports@acme.example with the subject \"Résumé unmatched.csv\" arrived Mon 2026-01-05 09:14 UTC. It did not match the feed''s filename rule."}', '2027-01-08 16:22:31.646866+00', '2027-01-08 16:22:31.768401+00', 15);
INSERT INTO public.mailtable_outbox VALUES (40, 'delivery-loaded', 'sales', '{"id":"86022ff7-38f6-5bcc-8981-76c92c695ea1","time":"2027-01-08T16:22:31.427174Z","delivery_id":"a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0","message_id":"cc242eae-615a-5624-bdf4-5d8181fe572f","feed":"sales","destination":"warehouse","table_schema":"public","table":"sales","mode":"replace_period","rows":1,"sha256":"f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3","id_column":"_delivery_id","key_columns":[],"period_column":"report_date","rejected_rows":0,"received_at":"2026-01-05T09:10:00Z"}', '2027-01-08 16:22:31.427174+00', '2027-01-08 16:22:31.475761+00', 15);
INSERT INTO public.mailtable_outbox VALUES (41, 'delivery-loaded', 'sales', '{"id":"4a92edb9-c5af-5699-b769-4db494ea3796","time":"2027-01-08T16:22:31.427174Z","delivery_id":"3fc9883e-4ea9-5950-ac75-ab7a7bd997e7","message_id":"5735bcd9-d194-56d4-a099-f0ee6cc5b6aa","feed":"sales","destination":"warehouse","table_schema":"public","table":"sales","mode":"replace_period","rows":1,"sha256":"b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f","id_column":"_delivery_id","key_columns":[],"period_column":"report_date","rejected_rows":0,"received_at":"2026-01-05T09:11:00Z"}', '2027-01-08 16:22:31.427174+00', '2027-01-08 16:22:31.475761+00', 15);
INSERT INTO public.mailtable_outbox VALUES (42, 'delivery-loaded', 'sales', '{"id":"6f41856a-ae21-5967-b365-78b671633b5d","time":"2027-01-08T16:22:31.427174Z","delivery_id":"a6c89347-62e2-5c9b-be6c-e901e2b7e705","message_id":"aca77e87-7aee-5609-a25e-29728c5c27e2","feed":"sales","destination":"warehouse","table_schema":"public","table":"sales","mode":"replace_period","rows":1,"sha256":"4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134","id_column":"_delivery_id","key_columns":[],"period_column":"report_date","rejected_rows":0,"received_at":"2026-01-05T09:12:00Z"}', '2027-01-08 16:22:31.427174+00', '2027-01-08 16:22:31.475761+00', 15);
INSERT INTO public.mailtable_outbox VALUES (43, 'delivery-loaded', 'types', '{"id":"0a0bade8-7240-53e9-8f7d-e3e5df695908","time":"2027-01-08T16:22:31.496669Z","delivery_id":"aab3492f-51c7-55f4-ad91-2a6878411c08","message_id":"137de4ef-1ac9-55f3-aa21-c7a6eecb884e","feed":"types","destination":"warehouse","table_schema":"public","table":"types","mode":"append","rows":1,"sha256":"0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:13:00Z"}', '2027-01-08 16:22:31.496669+00', '2027-01-08 16:22:31.557511+00', 15);
INSERT INTO public.mailtable_outbox VALUES (50, 'delivery-withdrawn', 'orders', '{"id":"d8b9ca44-cb09-57ab-9088-6884c08f3878","time":"2027-01-08T16:22:32.626874Z","delivery_id":"3d79e290-c2d0-575c-b85a-7261269cbf46","message_id":"2926ac16-9cbe-57e2-b6a6-d92454d16c21","feed":"orders","rows_removed":1}', '2027-01-08 16:22:32.626874+00', '2027-01-08 16:22:32.646873+00', 4);
INSERT INTO public.mailtable_outbox VALUES (51, 'delivery-withdrawn', 'orders', '{"id":"1933c447-9533-5abc-ae05-b39bb6e4d59d","time":"2027-01-08T16:22:33.116409Z","delivery_id":"1467b68f-1a00-505c-9d99-b864aa2968ba","message_id":"465d416f-35e2-5bdf-8360-77c40186a745","feed":"orders","rows_removed":0}', '2027-01-08 16:22:33.116409+00', '2027-01-08 16:22:33.140472+00', 4);
INSERT INTO public.mailtable_outbox VALUES (52, 'message-fetched', 'reports', '{"id":"61d6f890-d3c7-5626-a058-4b46761489e1","time":"2027-01-08T16:22:34.751442Z","message_id":"00c2ac4b-34fe-5791-88a8-ff7723ed60e4","inbox":"reports","received_at":"2027-01-08T16:22:34Z","fingerprint":"da2c739550c4d6b8cad593da7940339133d34cbd31c5ec7345103baa9bd300fe","original":"2027-01/00c2ac4b-34fe-5791-88a8-ff7723ed60e4.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"rates-superseded.csv","size":17,"sha256":"282b1b3ebb29511ea84a4d946a0ecbb396d71daec0bc654e7459db7a38f1ad98"}]}', '2027-01-08 16:22:34.751442+00', '2027-01-08 16:22:34.885668+00', 15);
INSERT INTO public.mailtable_outbox VALUES (53, 'message-fetched', 'reports', '{"id":"672ac223-bd58-5806-87f1-01d3992b5a3a","time":"2027-01-08T16:22:34.755660Z","message_id":"18ada723-0f8e-5c4a-94fb-9402b872e229","inbox":"reports","received_at":"2026-01-05T08:00:00Z","fingerprint":"b6f41077d231f97e7d551765df274f507e8ccae5a804a752ce327f86545f64a0","original":"2026-01/18ada723-0f8e-5c4a-94fb-9402b872e229.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"stock-backdated.csv","size":21,"sha256":"7c48e2e24eaf167db54f9c55384856ac894bccc941bd2b58b321ef37e9c0f07f"}]}', '2027-01-08 16:22:34.75566+00', '2027-01-08 16:22:34.885668+00', 15);
INSERT INTO public.mailtable_outbox VALUES (54, 'feed-matched', 'stock', '{"id":"509e97f3-2407-5c82-a554-ca225c79de02","time":"2027-01-08T16:22:34.842139Z","feed":"stock","message_id":"18ada723-0f8e-5c4a-94fb-9402b872e229","files":[{"part":1,"filename":"stock-backdated.csv","size":21,"sha256":"7c48e2e24eaf167db54f9c55384856ac894bccc941bd2b58b321ef37e9c0f07f"}]}', '2027-01-08 16:22:34.842139+00', '2027-01-08 16:22:34.94037+00', 15);
INSERT INTO public.mailtable_outbox VALUES (55, 'feed-matched', 'rates', '{"id":"56bfc91f-d0a1-5a19-8b76-877829f1ae65","time":"2027-01-08T16:22:34.842139Z","feed":"rates","message_id":"00c2ac4b-34fe-5791-88a8-ff7723ed60e4","files":[{"part":1,"filename":"rates-superseded.csv","size":17,"sha256":"282b1b3ebb29511ea84a4d946a0ecbb396d71daec0bc654e7459db7a38f1ad98"}]}', '2027-01-08 16:22:34.842139+00', '2027-01-08 16:22:34.94037+00', 15);
INSERT INTO public.mailtable_outbox VALUES (57, 'feed-matched', 'orders', '{"id":"2e9a929c-cbb8-51da-8a9b-44917f0ab560","time":"2027-01-08T16:22:36.054520Z","feed":"orders","message_id":"9343ad40-cc9b-5097-aca5-4c7cbce3124d","files":[{"part":1,"filename":"orders-routed.csv","size":30,"sha256":"590aaba141e298aeae2e56c9773e3146ecc38a1e1f9e43a3d1be33f30e2b4103"}]}', '2027-01-08 16:22:36.05452+00', NULL, 0);
INSERT INTO public.mailtable_outbox VALUES (56, 'message-fetched', 'reports', '{"id":"37433282-8214-5db1-94ca-f251709b7839","time":"2027-01-08T16:22:35.979685Z","message_id":"9343ad40-cc9b-5097-aca5-4c7cbce3124d","inbox":"reports","received_at":"2026-01-05T10:00:00Z","fingerprint":"b991b437f8c0a57d25507f890a4c79925efaacbc86b4bbc3562996f09f294f92","original":"2026-01/9343ad40-cc9b-5097-aca5-4c7cbce3124d.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-routed.csv","size":30,"sha256":"590aaba141e298aeae2e56c9773e3146ecc38a1e1f9e43a3d1be33f30e2b4103"}]}', '2027-01-08 16:22:35.979685+00', '2027-01-08 16:22:36.078139+00', 3);
INSERT INTO public.mailtable_outbox VALUES (58, 'message-fetched', 'reports', '{"id":"6c5de997-54e2-5d66-92ac-dcbe47b292b7","time":"2027-01-08T16:22:36.606756Z","message_id":"47c5ae1e-a9a1-5927-8d02-1cbcab46360b","inbox":"reports","received_at":"2026-01-05T11:00:00Z","fingerprint":"4decd295dbb98ff4bb3a4b30f9b40def8f1454adac6498f967d3746ab01add54","original":"2026-01/47c5ae1e-a9a1-5927-8d02-1cbcab46360b.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"prices-collected.csv","size":18,"sha256":"adca7fde23eacb3c5bbe71a9d9c07be0b73d52552b29de587cb506e9cd1f7fc5"}]}', '2027-01-08 16:22:36.606756+00', NULL, 0);
INSERT INTO public.mailtable_polls VALUES (1, 'reports', 'once', '2027-01-08 16:22:30.481197+00', '2027-01-08 16:22:30.642121+00', 16, NULL);
INSERT INTO public.mailtable_polls VALUES (2, 'reports', 'once', '2027-01-08 16:22:34.701734+00', '2027-01-08 16:22:34.815721+00', 2, NULL);
INSERT INTO public.mailtable_polls VALUES (3, 'reports', 'once', '2027-01-08 16:22:35.928218+00', '2027-01-08 16:22:36.043197+00', 1, NULL);
INSERT INTO public.mailtable_polls VALUES (4, 'reports', 'once', '2027-01-08 16:22:36.558113+00', '2027-01-08 16:22:36.661737+00', 1, NULL);
INSERT INTO public.mailtable_rejected_rows VALUES ('1467b68f-1a00-505c-9d99-b864aa2968ba', 0, '', 2, 'quantity', 'many', 'is not a valid integer. Ask for a corrected file, or add it to null_words.');
INSERT INTO public.mailtable_routings VALUES ('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a', '["orders"]', '{"orders": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('393620d6-f916-569e-b383-077439925e58', '["orders"]', '{"orders": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('2926ac16-9cbe-57e2-b6a6-d92454d16c21', '["orders"]', '{"orders": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('465d416f-35e2-5bdf-8360-77c40186a745', '["orders"]', '{"orders": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('9eb33c5d-27e0-5a4e-ad57-7eb576d90795', '["orders"]', '{"orders": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('08cde109-d5e8-58e4-b2c4-c1a9e15504b1', '["prices"]', '{"prices": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('37e1802a-9c42-5d28-9f8a-329b685522b8', '["prices"]', '{"prices": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2', '["prices"]', '{"prices": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('656cce5d-9dc3-50b7-9909-12feab495bd9', '["stock"]', '{"stock": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('c1b60e31-2b10-509e-a901-02665d5b40c8', '["stock"]', '{"stock": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('cc242eae-615a-5624-bdf4-5d8181fe572f', '["sales"]', '{"sales": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa', '["sales"]', '{"sales": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('aca77e87-7aee-5609-a25e-29728c5c27e2', '["sales"]', '{"sales": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('137de4ef-1ac9-55f3-aa21-c7a6eecb884e', '["types"]', '{"types": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('2c068de7-c6cf-5411-817b-60f5b7ceb876', '[]', '{}', '2026-01-05 09:14:00+00', '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('3c63ec76-1344-50c5-942b-29d967fd6c89', '["rates"]', '{"rates": [1]}', NULL, '2027-01-08 16:22:30.638695+00');
INSERT INTO public.mailtable_routings VALUES ('18ada723-0f8e-5c4a-94fb-9402b872e229', '["stock"]', '{"stock": [1]}', NULL, '2027-01-08 16:22:34.842139+00');
INSERT INTO public.mailtable_routings VALUES ('00c2ac4b-34fe-5791-88a8-ff7723ed60e4', '["rates"]', '{"rates": [1]}', NULL, '2027-01-08 16:22:34.842139+00');
INSERT INTO public.mailtable_routings VALUES ('9343ad40-cc9b-5097-aca5-4c7cbce3124d', '["orders"]', '{"orders": [1]}', NULL, '2027-01-08 16:22:36.05452+00');
INSERT INTO public.mailtable_sla_turns VALUES (1, '2027-01-08 16:22:35.407891+00');
INSERT INTO public.mailtable_tokens VALUES ('reporting', '7b91584a5801da3a410ff22a1f1898084c92ce62e686680c8a7a2cd7edaa060e', 'viewer', NULL, '2027-01-08 16:22:30.007793+00', NULL, NULL);
INSERT INTO public.mailtable_users VALUES ('operator', 'viewer', '$argon2id$v=19$m=65536,t=3,p=4$bGSf8eYA8Su4haOP+m+q0A$efMDUNlsO65KWW1LvaJ7IuWM+G5LGm37X34RxEtQypw', NULL, '2027-01-08 16:22:29.750854+00', NULL);
INSERT INTO public.mailtable_version VALUES ('0001');
SELECT pg_catalog.setval('public.mailtable_audit_log_id_seq', 13, true);
SELECT pg_catalog.setval('public.mailtable_notifications_number_seq', 1, true);
SELECT pg_catalog.setval('public.mailtable_outbox_id_seq', 58, true);
SELECT pg_catalog.setval('public.mailtable_polls_id_seq', 4, true);
SELECT pg_catalog.setval('public.mailtable_sign_in_attempts_id_seq', 1, false);
ALTER TABLE ONLY public.mailtable_audit_log
    ADD CONSTRAINT mailtable_audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_authenticated_senders
    ADD CONSTRAINT mailtable_authenticated_senders_pkey PRIMARY KEY (feed, sender);
ALTER TABLE ONLY public.mailtable_breaches
    ADD CONSTRAINT mailtable_breaches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_checkpoints
    ADD CONSTRAINT mailtable_checkpoints_pkey PRIMARY KEY (inbox);
ALTER TABLE ONLY public.mailtable_clocks
    ADD CONSTRAINT mailtable_clocks_pkey PRIMARY KEY (feed);
ALTER TABLE ONLY public.mailtable_counters
    ADD CONSTRAINT mailtable_counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.mailtable_dead_letters
    ADD CONSTRAINT mailtable_dead_letters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_definitions
    ADD CONSTRAINT mailtable_definitions_pkey PRIMARY KEY (kind, name);
ALTER TABLE ONLY public.mailtable_deliveries
    ADD CONSTRAINT mailtable_deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_due_times
    ADD CONSTRAINT mailtable_due_times_pkey PRIMARY KEY (feed, due_at);
ALTER TABLE ONLY public.mailtable_held_files
    ADD CONSTRAINT mailtable_held_files_pkey PRIMARY KEY (event_id);
ALTER TABLE ONLY public.mailtable_inbox_troubles
    ADD CONSTRAINT mailtable_inbox_troubles_pkey PRIMARY KEY (inbox);
ALTER TABLE ONLY public.mailtable_installation
    ADD CONSTRAINT mailtable_installation_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_learned_columns
    ADD CONSTRAINT mailtable_learned_columns_pkey PRIMARY KEY (feed, name);
ALTER TABLE ONLY public.mailtable_leases
    ADD CONSTRAINT mailtable_leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.mailtable_messages
    ADD CONSTRAINT mailtable_messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_near_misses
    ADD CONSTRAINT mailtable_near_misses_pkey PRIMARY KEY (message_id, feed);
ALTER TABLE ONLY public.mailtable_notifications
    ADD CONSTRAINT mailtable_notifications_id_key UNIQUE (id);
ALTER TABLE ONLY public.mailtable_notifications
    ADD CONSTRAINT mailtable_notifications_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.mailtable_oauth_tokens
    ADD CONSTRAINT mailtable_oauth_tokens_pkey PRIMARY KEY (inbox);
ALTER TABLE ONLY public.mailtable_outages
    ADD CONSTRAINT mailtable_outages_pkey PRIMARY KEY (destination, table_schema, table_name);
ALTER TABLE ONLY public.mailtable_outbox
    ADD CONSTRAINT mailtable_outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_passes
    ADD CONSTRAINT mailtable_passes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.mailtable_polls
    ADD CONSTRAINT mailtable_polls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_rejected_rows
    ADD CONSTRAINT mailtable_rejected_rows_pkey PRIMARY KEY (delivery_id, "position");
ALTER TABLE ONLY public.mailtable_requests
    ADD CONSTRAINT mailtable_requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_routings
    ADD CONSTRAINT mailtable_routings_pkey PRIMARY KEY (message_id);
ALTER TABLE ONLY public.mailtable_sign_in_attempts
    ADD CONSTRAINT mailtable_sign_in_attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_signing_secrets
    ADD CONSTRAINT mailtable_signing_secrets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_sla_turns
    ADD CONSTRAINT mailtable_sla_turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mailtable_tokens
    ADD CONSTRAINT mailtable_tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.mailtable_tokens
    ADD CONSTRAINT mailtable_tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.mailtable_users
    ADD CONSTRAINT mailtable_users_oidc_subject_key UNIQUE (oidc_subject);
ALTER TABLE ONLY public.mailtable_users
    ADD CONSTRAINT mailtable_users_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.mailtable_version
    ADD CONSTRAINT mailtable_version_pkey PRIMARY KEY (version_num);
CREATE INDEX mailtable_audit_log_target_id ON public.mailtable_audit_log USING btree (target, id);
CREATE INDEX mailtable_breaches_feed_opened_at ON public.mailtable_breaches USING btree (feed, opened_at);
CREATE UNIQUE INDEX mailtable_breaches_open ON public.mailtable_breaches USING btree (feed) WHERE (closed_at IS NULL);
CREATE INDEX mailtable_breaches_opened_at ON public.mailtable_breaches USING btree (opened_at);
CREATE INDEX mailtable_clocks_check_at ON public.mailtable_clocks USING btree (check_at);
CREATE INDEX mailtable_dead_letters_parked_at ON public.mailtable_dead_letters USING btree (parked_at);
CREATE INDEX mailtable_deliveries_feed_received_at ON public.mailtable_deliveries USING btree (feed, received_at);
CREATE INDEX mailtable_deliveries_feed_status_received_at ON public.mailtable_deliveries USING btree (feed, status, received_at);
CREATE INDEX mailtable_deliveries_fingerprint ON public.mailtable_deliveries USING btree (fingerprint);
CREATE INDEX mailtable_deliveries_message_id ON public.mailtable_deliveries USING btree (message_id);
CREATE INDEX mailtable_deliveries_queue ON public.mailtable_deliveries USING btree (status, destination, table_name, received_at);
CREATE INDEX mailtable_deliveries_received_at_id ON public.mailtable_deliveries USING btree (received_at, id);
CREATE INDEX mailtable_deliveries_status_received_at ON public.mailtable_deliveries USING btree (status, received_at);
CREATE INDEX mailtable_held_files_tell_at ON public.mailtable_held_files USING btree (tell_at);
CREATE INDEX mailtable_messages_collected_at ON public.mailtable_messages USING btree (collected_at);
CREATE INDEX mailtable_messages_failed ON public.mailtable_messages USING btree (inbox, uid_validity, uid) WHERE failed;
CREATE INDEX mailtable_messages_header_hash ON public.mailtable_messages USING btree (header_hash);
CREATE INDEX mailtable_messages_inbox_problem ON public.mailtable_messages USING btree (inbox, received_at, uid) WHERE (problem IS NOT NULL);
CREATE INDEX mailtable_messages_inbox_received_at_uid ON public.mailtable_messages USING btree (inbox, received_at, uid);
CREATE INDEX mailtable_messages_problem ON public.mailtable_messages USING btree (received_at, uid) WHERE (problem IS NOT NULL);
CREATE INDEX mailtable_messages_quota ON public.mailtable_messages USING btree (inbox, quota_bytes) WHERE (quota_bytes IS NOT NULL);
CREATE INDEX mailtable_messages_received_at_uid ON public.mailtable_messages USING btree (received_at, uid);
CREATE INDEX mailtable_messages_sender_received_at_uid ON public.mailtable_messages USING btree (sender, received_at, uid);
CREATE INDEX mailtable_near_misses_feed_received_at ON public.mailtable_near_misses USING btree (feed, received_at);
CREATE INDEX mailtable_notifications_feed_number ON public.mailtable_notifications USING btree (feed, number);
CREATE INDEX mailtable_notifications_next_attempt_at ON public.mailtable_notifications USING btree (next_attempt_at);
CREATE INDEX mailtable_notifications_target_hash_type_created_at ON public.mailtable_notifications USING btree (target_hash, type, created_at);
CREATE INDEX mailtable_notifications_thread ON public.mailtable_notifications USING btree (thread);
CREATE INDEX mailtable_outbox_unsent ON public.mailtable_outbox USING btree (id) WHERE (sent_at IS NULL);
CREATE INDEX mailtable_passes_user_name ON public.mailtable_passes USING btree (user_name);
CREATE INDEX mailtable_polls_inbox_id ON public.mailtable_polls USING btree (inbox, id);
CREATE INDEX mailtable_routings_unmatched_at ON public.mailtable_routings USING btree (unmatched_at);
CREATE INDEX mailtable_sign_in_attempts_address ON public.mailtable_sign_in_attempts USING btree (address);
CREATE INDEX mailtable_sign_in_attempts_at ON public.mailtable_sign_in_attempts USING btree (at);
CREATE INDEX mailtable_sign_in_attempts_name_hash ON public.mailtable_sign_in_attempts USING btree (name_hash);
