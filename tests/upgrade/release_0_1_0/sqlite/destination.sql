BEGIN TRANSACTION;
CREATE TABLE "_mailtable_ledger" (
  "ledger_key" TEXT,
  "incarnation" TEXT,
  "table_name" TEXT,
  "delivery_id" TEXT,
  "message_key" TEXT,
  "part" INTEGER,
  "piece" TEXT,
  "content_key" TEXT,
  "scope_key" TEXT,
  "period_key" TEXT,
  "feed" TEXT,
  "mode" TEXT,
  "status" TEXT,
  "replaced_by" TEXT,
  "row_count" INTEGER,
  "uid" INTEGER,
  "received_at" TIMESTAMP,
  "loaded_at" TIMESTAMP,
  PRIMARY KEY ("ledger_key")
);
INSERT INTO "_mailtable_ledger" VALUES('0c7ac6f4-7a2c-5a99-8f44-0eba1fca3687','558f8edd-7ea3-4f10-bd6a-01ffd38eb02d','stock','89f9677f-3b4d-53bd-919c-7e82b20f36f1','98ec7433-3cb0-5160-aa95-613ce9191ae7',1,'','f8a30579-28cd-5e91-9ac1-03f0887ed044','b88ca8b9-61f4-5c3b-92f3-569f239307a2',NULL,'stock','replace','loaded',NULL,2,9,'2026-01-05 09:08:00+00:00','2027-01-08 16:22:21.289132+00:00');
INSERT INTO "_mailtable_ledger" VALUES('02e208a9-f920-5e6a-94e4-3a59b83532f1','558f8edd-7ea3-4f10-bd6a-01ffd38eb02d','stock','09be4e29-9647-5ad3-82d5-0ee8de521813','a659169d-0b93-5c3d-8e9d-6c9117867ad8',1,'','3aff62c6-19af-54be-978a-da628e1894bb','b88ca8b9-61f4-5c3b-92f3-569f239307a2',NULL,'stock','replace','loaded',NULL,2,10,'2026-01-05 09:09:00+00:00','2027-01-08 16:22:21.289132+00:00');
INSERT INTO "_mailtable_ledger" VALUES('6c85dbd2-9f10-5e7a-b249-ce7a8113408e','8e4e1ca5-8f07-440b-817b-23b2e1a5fa1b','prices','40de532f-970d-5c89-af82-0dee7eb9f7a9','1f69ce4a-0946-53e0-923a-dbdf84fc081f',1,'','4bdac8b4-2d2d-53a0-8377-66c8533721a4','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'prices','upsert','loaded',NULL,2,6,'2026-01-05 09:05:00+00:00','2027-01-08 16:22:21.296891+00:00');
INSERT INTO "_mailtable_ledger" VALUES('2273808f-d3a8-51d9-a3be-5afa05a0d660','8e4e1ca5-8f07-440b-817b-23b2e1a5fa1b','prices','9129d5ba-3a6a-5a9c-ba16-25369f537aac','8570c454-6558-5378-ac70-8b65b2caa5f5',1,'','d667e4aa-47c5-58bc-96dd-5d0cf9775d24','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'prices','upsert','loaded',NULL,1,7,'2026-01-05 09:06:00+00:00','2027-01-08 16:22:21.296891+00:00');
INSERT INTO "_mailtable_ledger" VALUES('fab0c737-1781-5bec-8609-2726733f6445','ae8def67-7c01-4e2a-a1ec-8ac1234e9003','sales','a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0','076a0484-50d5-59b0-9baa-f7d5cf32b1b1',1,'','aeaef9c1-e78d-57c2-9bac-928819d9ce4c','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb','3e0a2ae1-85c1-5613-831d-31fc734661c0','sales','replace_period','loaded',NULL,1,11,'2026-01-05 09:10:00+00:00','2027-01-08 16:22:21.335067+00:00');
INSERT INTO "_mailtable_ledger" VALUES('f9c2c7f0-a722-5a25-80a1-e6a60e34e30d','ae8def67-7c01-4e2a-a1ec-8ac1234e9003','sales','3fc9883e-4ea9-5950-ac75-ab7a7bd997e7','a1585c09-9e2f-57a1-a33e-c8e27d316708',1,'','110cd0f9-b1b7-5b53-8abb-38071ba31127','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb','f4df3baf-f95b-5466-8ed5-d1be6aeddbda','sales','replace_period','loaded',NULL,1,12,'2026-01-05 09:11:00+00:00','2027-01-08 16:22:21.335067+00:00');
INSERT INTO "_mailtable_ledger" VALUES('837df484-b5c9-509a-a739-3c3e832ecff0','ae8def67-7c01-4e2a-a1ec-8ac1234e9003','sales','a6c89347-62e2-5c9b-be6c-e901e2b7e705','e53f0ab9-dd5d-5bcd-89ab-885862011909',1,'','0409fa70-6710-5693-a527-14557477f919','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb','f4df3baf-f95b-5466-8ed5-d1be6aeddbda','sales','replace_period','loaded',NULL,1,13,'2026-01-05 09:12:00+00:00','2027-01-08 16:22:21.335067+00:00');
INSERT INTO "_mailtable_ledger" VALUES('b44b040a-cc96-58c9-a9cf-0c5f149dfbd9','53baed86-9f46-49f5-b3c3-af55d7b4b3ce','types','aab3492f-51c7-55f4-ad91-2a6878411c08','72036cc5-43b7-5ceb-b071-9468e9164cc3',1,'','9b1bd1cb-0f4a-573e-9eec-b913b17741df','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb','1688c725-41bd-5d9f-8095-44c41fc8a555','types','append','loaded',NULL,1,14,'2026-01-05 09:13:00+00:00','2027-01-08 16:22:21.542658+00:00');
INSERT INTO "_mailtable_ledger" VALUES('519cb14c-ccde-59e9-b97e-66d8605093b9','f7d55582-ddf3-4fb0-83e3-0e069a7e00f7','rates','fd892c76-771f-5aab-8213-65ad06aa4bcf','789a32ae-18b0-5944-bc33-2af7ff2c82be',1,'','e3c350ad-a690-5910-93bd-6628152e2372','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'rates','replace','loaded',NULL,1,16,'2090-01-01 00:00:00+00:00','2027-01-08 16:22:21.573120+00:00');
INSERT INTO "_mailtable_ledger" VALUES('329bacd4-5f90-5259-baa9-469bf1f2ba0f','8ae0146c-e8a4-4e5f-a8f8-a16cef7ec6e5','orders','b9199b90-49bb-578c-83bd-cbe791e77004','ed49c404-fd42-56f2-82fe-64e9486b8da3',1,'','6317f033-fd93-59f8-9aca-bf3fdb20f8ac','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'orders','append','loaded',NULL,2,1,'2026-01-05 09:00:00+00:00','2027-01-08 16:22:21.622996+00:00');
INSERT INTO "_mailtable_ledger" VALUES('35516896-4057-55b6-8cff-c37c6aa32483','8ae0146c-e8a4-4e5f-a8f8-a16cef7ec6e5','orders','3d79e290-c2d0-575c-b85a-7261269cbf46','a953d749-9c84-5dd0-880d-d7321e116c84',1,'','569895b0-3deb-5801-a4ef-20cd2e70e066','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'orders','append','withdrawn',NULL,1,3,'2026-01-05 09:02:00+00:00','2027-01-08 16:22:21.622996+00:00');
INSERT INTO "_mailtable_ledger" VALUES('f78119e5-81d9-5970-be08-a84348fbe530','8ae0146c-e8a4-4e5f-a8f8-a16cef7ec6e5','orders','09d22abb-14b8-5802-a621-3bbc5e9f0d40','cf894014-9396-5c8b-b9f9-4aaad6cfb4b0',1,'','b36a281f-2b5b-59ef-bcee-84f4db577c18','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'orders','append','loaded',NULL,1,5,'2026-01-05 09:04:00+00:00','2027-01-08 16:22:21.622996+00:00');
CREATE TABLE "_mailtable_tables" (
  "table_name" TEXT,
  "incarnation" TEXT,
  "physical_id" TEXT,
  "created_by_mailtable" BOOLEAN,
  PRIMARY KEY ("table_name")
);
INSERT INTO "_mailtable_tables" VALUES('stock','558f8edd-7ea3-4f10-bd6a-01ffd38eb02d','[(9, 10)]',1);
INSERT INTO "_mailtable_tables" VALUES('prices','8e4e1ca5-8f07-440b-817b-23b2e1a5fa1b','[(10, 11)]',1);
INSERT INTO "_mailtable_tables" VALUES('sales','ae8def67-7c01-4e2a-a1ec-8ac1234e9003','[(12, 13)]',1);
INSERT INTO "_mailtable_tables" VALUES('orders','8ae0146c-e8a4-4e5f-a8f8-a16cef7ec6e5','[(14, 15)]',1);
INSERT INTO "_mailtable_tables" VALUES('types','53baed86-9f46-49f5-b3c3-af55d7b4b3ce','[(15, 16)]',1);
INSERT INTO "_mailtable_tables" VALUES('rates','f7d55582-ddf3-4fb0-83e3-0e069a7e00f7','[(16, 17)]',1);
CREATE TABLE "orders" (
  "sku" TEXT,
  "quantity" INTEGER,
  "_delivery_id" TEXT
, "region" TEXT);
INSERT INTO "orders" VALUES('A',1,'b9199b90-49bb-578c-83bd-cbe791e77004',NULL);
INSERT INTO "orders" VALUES('B',2,'b9199b90-49bb-578c-83bd-cbe791e77004',NULL);
INSERT INTO "orders" VALUES('C',3,'09d22abb-14b8-5802-a621-3bbc5e9f0d40','north');
CREATE TABLE "prices" (
  "sku" TEXT,
  "quantity" INTEGER,
  "_delivery_id" TEXT,
  PRIMARY KEY ("sku")
);
INSERT INTO "prices" VALUES('A',10,'40de532f-970d-5c89-af82-0dee7eb9f7a9');
INSERT INTO "prices" VALUES('B',21,'9129d5ba-3a6a-5a9c-ba16-25369f537aac');
CREATE TABLE "rates" (
  "sku" TEXT,
  "quantity" INTEGER,
  "_delivery_id" TEXT
);
INSERT INTO "rates" VALUES('A',1,'fd892c76-771f-5aab-8213-65ad06aa4bcf');
CREATE TABLE "sales" (
  "sku" TEXT,
  "quantity" INTEGER,
  "report_date" DATE,
  "_delivery_id" TEXT
);
INSERT INTO "sales" VALUES('A',100,'2026-01-04','a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0');
INSERT INTO "sales" VALUES('A',201,'2026-01-05','a6c89347-62e2-5c9b-be6c-e901e2b7e705');
CREATE TABLE "stock" (
  "sku" TEXT,
  "quantity" INTEGER,
  "supplier" TEXT,
  "_delivery_id" TEXT
);
INSERT INTO "stock" VALUES('A',7,'acme','09be4e29-9647-5ad3-82d5-0ee8de521813');
INSERT INTO "stock" VALUES('C',8,'acme','09be4e29-9647-5ad3-82d5-0ee8de521813');
CREATE TABLE "types" (
  "sku" TEXT,
  "quantity" INTEGER,
  "price" DECIMAL TEXT,
  "weight" REAL,
  "active" BOOLEAN,
  "sold_on" DATE,
  "opens_at" TIME,
  "updated_at" TIMESTAMP,
  "report_date" DATE,
  "_delivery_id" TEXT
);
INSERT INTO "types" VALUES('Ä',1,'9.50',0.25,1,'2026-01-05','09:30:00','2026-01-05 09:30:00','2026-01-05','aab3492f-51c7-55f4-ad91-2a6878411c08');
CREATE INDEX _mailtable_0d263dd1c0b4 ON "_mailtable_ledger" ("message_key");
CREATE INDEX _mailtable_4d0bad829e70 ON "_mailtable_ledger" ("content_key");
CREATE INDEX _mailtable_3e003ae8a52d ON "_mailtable_ledger" ("period_key");
CREATE INDEX _mailtable_07a72ed4f231 ON "_mailtable_ledger" ("incarnation", "received_at");
CREATE INDEX _mailtable_9e66fe49b222 ON "sales" ("report_date");
COMMIT;
