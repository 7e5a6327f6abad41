SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public._mailtable_ledger (
    ledger_key uuid NOT NULL,
    incarnation uuid,
    table_name text,
    delivery_id uuid,
    message_key uuid,
    part bigint,
    piece text,
    content_key uuid,
    scope_key uuid,
    period_key uuid,
    feed text,
    mode text,
    status text,
    replaced_by uuid,
    row_count bigint,
    uid bigint,
    received_at timestamp with time zone,
    loaded_at timestamp with time zone
);
CREATE TABLE public._mailtable_tables (
    table_name text NOT NULL,
    incarnation uuid,
    physical_id text,
    created_by_mailtable boolean
);
CREATE TABLE public.orders (
    sku text,
    quantity bigint,
    _delivery_id uuid,
    region text
);
CREATE TABLE public.prices (
    sku text NOT NULL,
    quantity bigint,
    _delivery_id uuid
);
CREATE TABLE public.rates (
    sku text,
    quantity bigint,
    _delivery_id uuid
);
CREATE TABLE public.sales (
    sku text,
    quantity bigint,
    report_date date,
    _delivery_id uuid
);
CREATE TABLE public.stock (
    sku text,
    quantity bigint,
    supplier text,
    _delivery_id uuid
);
CREATE TABLE public.types (
    sku text,
    quantity bigint,
    price numeric,
    weight double precision,
    active boolean,
    sold_on date,
    opens_at time without time zone,
    updated_at timestamp with time zone,
    report_date date,
    _delivery_id uuid
);
INSERT INTO public._mailtable_ledger VALUES ('7047fd64-e1ee-5d4d-829a-21dc10ffa4a8', '0f711344-30cd-45ad-bf4c-95171152283a', 'prices', '40de532f-970d-5c89-af82-0dee7eb9f7a9', 'f8f6c85d-8c9c-5ec2-802c-e1ec98990c92', 1, '', '50fad3ac-dbda-5ad6-aeae-cc6ac1128df3', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', NULL, 'prices', 'upsert', 'loaded', NULL, 2, 6, '2026-01-05 09:05:00+00', '2027-01-08 16:22:31.241526+00');
INSERT INTO public._mailtable_ledger VALUES ('754c91dd-a92a-5484-b2fe-8472bc53390b', '0f711344-30cd-45ad-bf4c-95171152283a', 'prices', '9129d5ba-3a6a-5a9c-ba16-25369f537aac', '08b8d82c-5fcb-593e-9cb0-d4316fab99dc', 1, '', 'b8c918c7-a0af-5dca-b88e-88312e549f27', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', NULL, 'prices', 'upsert', 'loaded', NULL, 1, 7, '2026-01-05 09:06:00+00', '2027-01-08 16:22:31.241526+00');
INSERT INTO public._mailtable_ledger VALUES ('7befc359-6fcd-5b2d-a9ba-46053ea9836e', 'd33c26f9-46f2-4074-87e0-94b4088cd897', 'stock', '89f9677f-3b4d-53bd-919c-7e82b20f36f1', '2c2ae73a-5596-540c-afaa-cc69053b3e5d', 1, '', '5975415a-6b72-5ddc-b12d-98ea31e36157', 'b88ca8b9-61f4-5c3b-92f3-569f239307a2', NULL, 'stock', 'replace', 'loaded', NULL, 2, 9, '2026-01-05 09:08:00+00', '2027-01-08 16:22:31.268924+00');
INSERT INTO public._mailtable_ledger VALUES ('2c4dd1a1-5e18-5a08-9017-28afa2bbebe3', 'd33c26f9-46f2-4074-87e0-94b4088cd897', 'stock', '09be4e29-9647-5ad3-82d5-0ee8de521813', '1c58933e-2608-5265-a8dd-116ffe1e7688', 1, '', '3a710c2b-565e-53af-9a52-c5a3e60df5d6', 'b88ca8b9-61f4-5c3b-92f3-569f239307a2', NULL, 'stock', 'replace', 'loaded', NULL, 2, 10, '2026-01-05 09:09:00+00', '2027-01-08 16:22:31.268924+00');
INSERT INTO public._mailtable_ledger VALUES ('907b72d7-a79f-5e4d-aec3-de2abfb563af', 'd361de4d-ac7a-4f26-8a5b-ca483af910c4', 'sales', 'a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0', 'f1b42e38-748e-5a13-8983-2ae495078dc7', 1, '', '3e178f85-7296-5ccc-b338-e738b02f2bc6', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', '0925e38c-a9cb-50d6-9acd-16ce4d9b191a', 'sales', 'replace_period', 'loaded', NULL, 1, 11, '2026-01-05 09:10:00+00', '2027-01-08 16:22:31.386173+00');
INSERT INTO public._mailtable_ledger VALUES ('81b4addb-2756-546e-b240-c76a4f66fddd', 'd361de4d-ac7a-4f26-8a5b-ca483af910c4', 'sales', '3fc9883e-4ea9-5950-ac75-ab7a7bd997e7', '613ad19b-4838-5180-8247-722658b654f5', 1, '', '820bf523-6fea-551d-9714-bf2c0865626a', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', '6d4f1386-1e78-5950-99d5-752412f24285', 'sales', 'replace_period', 'loaded', NULL, 1, 12, '2026-01-05 09:11:00+00', '2027-01-08 16:22:31.386173+00');
INSERT INTO public._mailtable_ledger VALUES ('2eec8ec1-15b9-5772-a923-0ee2e94b40fb', 'd361de4d-ac7a-4f26-8a5b-ca483af910c4', 'sales', 'a6c89347-62e2-5c9b-be6c-e901e2b7e705', 'd5ef4c2d-1bd4-5dac-bf6a-e2b45ccfa509', 1, '', 'eb1b5ea3-dca8-5416-a66a-b9d5f45adee4', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', '6d4f1386-1e78-5950-99d5-752412f24285', 'sales', 'replace_period', 'loaded', NULL, 1, 13, '2026-01-05 09:12:00+00', '2027-01-08 16:22:31.386173+00');
INSERT INTO public._mailtable_ledger VALUES ('30ae76c3-c9f6-553d-9fac-64b3d18a35f9', 'aa0a9586-7337-4986-a4d5-8d68eb34682a', 'types', 'aab3492f-51c7-55f4-ad91-2a6878411c08', '79320e04-dbcd-5d50-b892-55cbf7a06bbf', 1, '', '22ed7078-ff39-5a96-a936-c8b33717ed69', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', '76ce0adc-3502-53ab-8aa0-f618d3ef143a', 'types', 'append', 'loaded', NULL, 1, 14, '2026-01-05 09:13:00+00', '2027-01-08 16:22:31.478669+00');
INSERT INTO public._mailtable_ledger VALUES ('ecdb07d7-ba40-5b45-8deb-3382e631e311', '429bbd9f-9f4e-47c5-9e6f-9c8ae7fa943e', 'rates', 'fd892c76-771f-5aab-8213-65ad06aa4bcf', 'eff3ea6a-b93d-566f-99ee-dbd03abbb08e', 1, '', '1ef1eadb-dfae-56f9-b64c-28f2402d532e', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', NULL, 'rates', 'replace', 'loaded', NULL, 1, 16, '2090-01-01 00:00:00+00', '2027-01-08 16:22:31.511691+00');
INSERT INTO public._mailtable_ledger VALUES ('3ed78a3b-4c6e-5393-baf4-0d3796e73e5d', 'ce0ff2e6-16d0-441c-b8bc-eae3b2a19780', 'orders', 'b9199b90-49bb-578c-83bd-cbe791e77004', 'cbcabbd8-d2c5-5e75-9ff1-755165e953d1', 1, '', 'c8123697-a4a6-5790-a2ef-280513ad4cfc', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', NULL, 'orders', 'append', 'loaded', NULL, 2, 1, '2026-01-05 09:00:00+00', '2027-01-08 16:22:31.563447+00');
INSERT INTO public._mailtable_ledger VALUES ('930defad-36f1-5445-80bc-2578ba9f7c0e', 'ce0ff2e6-16d0-441c-b8bc-eae3b2a19780', 'orders', '09d22abb-14b8-5802-a621-3bbc5e9f0d40', 'f196afc8-df26-5ba5-9b67-7262540923dd', 1, '', '5268b42d-829f-5694-be2a-5f642c4cc6d9', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', NULL, 'orders', 'append', 'loaded', NULL, 1, 5, '2026-01-05 09:04:00+00', '2027-01-08 16:22:31.563447+00');
INSERT INTO public._mailtable_ledger VALUES ('96dda670-8e2d-5ad1-ba70-f35409baf2ec', 'ce0ff2e6-16d0-441c-b8bc-eae3b2a19780', 'orders', '3d79e290-c2d0-575c-b85a-7261269cbf46', 'd174636a-733d-5835-b923-6d5e04ff554a', 1, '', 'fbdf09e3-c667-5a8e-8d6e-d8f152e50698', '3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb', NULL, 'orders', 'append', 'withdrawn', NULL, 1, 3, '2026-01-05 09:02:00+00', '2027-01-08 16:22:31.563447+00');
INSERT INTO public._mailtable_tables VALUES ('prices', '0f711344-30cd-45ad-bf4c-95171152283a', '16676', true);
INSERT INTO public._mailtable_tables VALUES ('stock', 'd33c26f9-46f2-4074-87e0-94b4088cd897', '16683', true);
INSERT INTO public._mailtable_tables VALUES ('sales', 'd361de4d-ac7a-4f26-8a5b-ca483af910c4', '16693', true);
INSERT INTO public._mailtable_tables VALUES ('types', 'aa0a9586-7337-4986-a4d5-8d68eb34682a', '16706', true);
INSERT INTO public._mailtable_tables VALUES ('rates', '429bbd9f-9f4e-47c5-9e6f-9c8ae7fa943e', '16711', true);
INSERT INTO public._mailtable_tables VALUES ('orders', 'ce0ff2e6-16d0-441c-b8bc-eae3b2a19780', '16688', true);
INSERT INTO public.orders VALUES ('A', 1, 'b9199b90-49bb-578c-83bd-cbe791e77004', NULL);
INSERT INTO public.orders VALUES ('B', 2, 'b9199b90-49bb-578c-83bd-cbe791e77004', NULL);
INSERT INTO public.orders VALUES ('C', 3, '09d22abb-14b8-5802-a621-3bbc5e9f0d40', 'north');
INSERT INTO public.prices VALUES ('A', 10, '40de532f-970d-5c89-af82-0dee7eb9f7a9');
INSERT INTO public.prices VALUES ('B', 21, '9129d5ba-3a6a-5a9c-ba16-25369f537aac');
INSERT INTO public.rates VALUES ('A', 1, 'fd892c76-771f-5aab-8213-65ad06aa4bcf');
INSERT INTO public.sales VALUES ('A', 100, '2026-01-04', 'a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0');
INSERT INTO public.sales VALUES ('A', 201, '2026-01-05', 'a6c89347-62e2-5c9b-be6c-e901e2b7e705');
INSERT INTO public.stock VALUES ('A', 7, 'acme', '09be4e29-9647-5ad3-82d5-0ee8de521813');
INSERT INTO public.stock VALUES ('C', 8, 'acme', '09be4e29-9647-5ad3-82d5-0ee8de521813');
INSERT INTO public.types VALUES ('Ä', 1, 9.50, 0.25, true, '2026-01-05', '09:30:00', '2026-01-05 09:30:00+00', '2026-01-05', 'aab3492f-51c7-55f4-ad91-2a6878411c08');
ALTER TABLE ONLY public._mailtable_ledger
    ADD CONSTRAINT _mailtable_ledger_pkey PRIMARY KEY (ledger_key);
ALTER TABLE ONLY public._mailtable_tables
    ADD CONSTRAINT _mailtable_tables_pkey PRIMARY KEY (table_name);
ALTER TABLE ONLY public.prices
    ADD CONSTRAINT prices_pkey PRIMARY KEY (sku);
CREATE INDEX _mailtable_07a72ed4f231 ON public._mailtable_ledger USING btree (incarnation, received_at);
CREATE INDEX _mailtable_0d263dd1c0b4 ON public._mailtable_ledger USING btree (message_key);
CREATE INDEX _mailtable_3e003ae8a52d ON public._mailtable_ledger USING btree (period_key);
CREATE INDEX _mailtable_4d0bad829e70 ON public._mailtable_ledger USING btree (content_key);
CREATE INDEX _mailtable_9e66fe49b222 ON public.sales USING btree (report_date);
