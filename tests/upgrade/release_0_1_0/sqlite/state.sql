BEGIN TRANSACTION;
CREATE TABLE mailtable_audit_log (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	target TEXT NOT NULL, 
	detail JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "mailtable_audit_log" VALUES(1,'2027-01-08 16:22:18.504039','(command)','create destination','warehouse','{"changes": {"url": [null, {"env": "WAREHOUSE_URL"}]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(2,'2027-01-08 16:22:18.504117','(command)','create inbox','reports','{"changes": {"host": [null, "127.0.0.1"], "port": [null, ${IMAP_PORT}], "username": [null, "${IMAP_USER}"], "password": [null, "(secret)"], "start_from": [null, "beginning"]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(3,'2027-01-08 16:22:18.504138','(command)','create feed','orders','{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "orders-*"}], "on_new_column": [null, "add"], "destination": [null, "warehouse"], "table": [null, "orders"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(4,'2027-01-08 16:22:18.504162','(command)','create feed','prices','{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "prices-*"}], "destination": [null, "warehouse"], "table": [null, "prices"], "mode": [null, "upsert"], "key": [null, ["sku"]], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(5,'2027-01-08 16:22:18.504181','(command)','create feed','stock','{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "stock-*"}], "destination": [null, "warehouse"], "table": [null, "stock"], "mode": [null, "replace"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]], "metadata": [null, {"supplier": {"constant": "acme"}}]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(6,'2027-01-08 16:22:18.504194','(command)','create feed','rates','{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "rates-*"}], "destination": [null, "warehouse"], "table": [null, "rates"], "mode": [null, "replace"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(7,'2027-01-08 16:22:18.504216','(command)','create feed','sales','{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "sales-*"}], "destination": [null, "warehouse"], "table": [null, "sales"], "mode": [null, "replace_period"], "period": [null, "report_date"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]], "metadata": [null, {"report_date": {"from": "filename", "regex": "sales-(\\d{8})", "type": "date"}}]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(8,'2027-01-08 16:22:18.504252','(command)','create feed','types','{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "types-*"}], "destination": [null, "warehouse"], "table": [null, "types"], "columns": [null, [{"name": "sku", "source": "SKU"}, {"name": "quantity", "type": "integer"}, {"name": "price", "type": "decimal"}, {"name": "weight", "type": "float"}, {"name": "active", "type": "boolean"}, {"name": "sold_on", "type": "date"}, {"name": "opens_at", "type": "time"}, {"name": "updated_at", "type": "timestamp"}]], "metadata": [null, {"report_date": {"from": "filename", "regex": "types-(\\d{8})", "type": "date"}}], "schedule": [null, {"every": "day", "at": "09:00:00"}]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(9,'2027-01-08 16:22:18.504270','(command)','create feed','overdue','{"changes": {"inbox": [null, ["reports"]], "sender": [null, [{"domain": "acme.example"}]], "filename": [null, {"glob": "overdue-*"}], "destination": [null, "warehouse"], "table": [null, "overdue"], "columns": [null, [{"name": "sku"}, {"name": "quantity", "type": "integer"}]], "expected_interval": [null, "1s"], "reminder_kind": [null, "email"], "reminder_target": [null, "(secret)"]}, "file": "${DIRECTORY}/definitions.yaml"}');
INSERT INTO "mailtable_audit_log" VALUES(10,'2027-01-08 16:22:19.580966','(command)','add user','operator','{"role": "viewer"}');
INSERT INTO "mailtable_audit_log" VALUES(11,'2027-01-08 16:22:19.880620','(command)','create token','reporting','{"role": "viewer"}');
INSERT INTO "mailtable_audit_log" VALUES(12,'2027-01-08 16:22:22.472950','(command)','undo','orders','{"deliveries": ["3d79e290-c2d0-575c-b85a-7261269cbf46"]}');
INSERT INTO "mailtable_audit_log" VALUES(13,'2027-01-08 16:22:22.846643','(command)','dismiss','orders','{"deliveries": ["1467b68f-1a00-505c-9d99-b864aa2968ba"]}');
CREATE TABLE mailtable_authenticated_senders (
	feed TEXT NOT NULL, 
	sender TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	PRIMARY KEY (feed, sender)
);
CREATE TABLE mailtable_breaches (
	id TEXT NOT NULL, 
	feed TEXT NOT NULL, 
	deadline DATETIME NOT NULL, 
	last_received_at DATETIME, 
	cause TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	missed INTEGER NOT NULL, 
	opened_at DATETIME NOT NULL, 
	reminded_at DATETIME, 
	escalated_at DATETIME, 
	closed_at DATETIME, 
	outcome TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "mailtable_breaches" VALUES('40e5d2de-07cd-4de0-992c-c504a83882f7','overdue','2027-01-08 16:22:19.504283',NULL,'unmatched','Mail from reports@acme.example with the subject "Résumé unmatched.csv" arrived Mon 2026-01-05 09:14 UTC. It did not match the feed''s filename rule.',3,'2027-01-08 16:22:21.677781','2027-01-08 16:22:21.677781',NULL,NULL,NULL);
CREATE TABLE mailtable_checkpoints (
	inbox TEXT NOT NULL, 
	mailbox TEXT, 
	uid_validity BIGINT, 
	last_uid BIGINT NOT NULL, 
	scan INTEGER NOT NULL, 
	rescan_from DATETIME, 
	suspect_uid BIGINT, 
	backlog INTEGER NOT NULL, 
	last_attempt_at DATETIME, 
	last_success_at DATETIME, 
	caught_up_at DATETIME, 
	tested_at DATETIME, 
	failure TEXT, 
	failures INTEGER NOT NULL, 
	failing_since DATETIME, 
	failed_sign_in TEXT, 
	sealed_failed_secrets TEXT, 
	throttled_until DATETIME, 
	paused BOOLEAN NOT NULL, 
	PRIMARY KEY (inbox)
);
INSERT INTO "mailtable_checkpoints" VALUES('reports','127.0.0.1
${IMAP_USER}
INBOX',1799425335,20,0,NULL,NULL,0,'2027-01-08 16:22:26.054399','2027-01-08 16:22:26.138512','2027-01-08 16:22:26.054399',NULL,NULL,0,NULL,NULL,NULL,NULL,0);
CREATE TABLE mailtable_clocks (
	feed TEXT NOT NULL, 
	last_received_at DATETIME, 
	deadline DATETIME, 
	edition TEXT, 
	check_at DATETIME, 
	judged_until DATETIME, 
	recent TEXT NOT NULL, 
	snoozed_until DATETIME, 
	PRIMARY KEY (feed)
);
INSERT INTO "mailtable_clocks" VALUES('stock','2026-01-05 09:09:00.000000',NULL,'1@1799425338.504283',NULL,NULL,'',NULL);
INSERT INTO "mailtable_clocks" VALUES('prices','2026-01-05 09:06:00.000000',NULL,'1@1799425338.504283',NULL,NULL,'',NULL);
INSERT INTO "mailtable_clocks" VALUES('sales','2026-01-05 09:12:00.000000',NULL,'1@1799425338.504283',NULL,NULL,'',NULL);
INSERT INTO "mailtable_clocks" VALUES('types','2026-01-05 09:13:00.000000','2027-01-09 09:00:00.000000','1@1799425338.504283','2027-01-09 09:00:00.000001',NULL,'',NULL);
INSERT INTO "mailtable_clocks" VALUES('rates','2090-01-01 00:00:00.000000',NULL,'1@1799425338.504283',NULL,NULL,'',NULL);
INSERT INTO "mailtable_clocks" VALUES('orders','2026-01-05 09:04:00.000000',NULL,'1@1799425338.504283',NULL,NULL,'',NULL);
INSERT INTO "mailtable_clocks" VALUES('overdue',NULL,'2027-01-08 16:22:19.504283','1@1799425338.504283','2027-01-08 16:22:31.677781','2027-01-08 16:22:21.504283','mmm',NULL);
CREATE TABLE mailtable_counters (
	name TEXT NOT NULL, 
	value BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "mailtable_counters" VALUES('definitions',1);
INSERT INTO "mailtable_counters" VALUES('users',2);
INSERT INTO "mailtable_counters" VALUES('messages/reports',20);
INSERT INTO "mailtable_counters" VALUES('polls/reports/success',4);
INSERT INTO "mailtable_counters" VALUES('deliveries/stock/loaded',2);
INSERT INTO "mailtable_counters" VALUES('load_bucket/11',11);
INSERT INTO "mailtable_counters" VALUES('load_milliseconds',350034356267);
INSERT INTO "mailtable_counters" VALUES('rows/stock',4);
INSERT INTO "mailtable_counters" VALUES('deliveries/prices/held',1);
INSERT INTO "mailtable_counters" VALUES('deliveries/prices/loaded',2);
INSERT INTO "mailtable_counters" VALUES('rows/prices',3);
INSERT INTO "mailtable_counters" VALUES('deliveries/sales/loaded',3);
INSERT INTO "mailtable_counters" VALUES('rows/sales',3);
INSERT INTO "mailtable_counters" VALUES('deliveries/types/loaded',1);
INSERT INTO "mailtable_counters" VALUES('rows/types',1);
INSERT INTO "mailtable_counters" VALUES('deliveries/rates/loaded',1);
INSERT INTO "mailtable_counters" VALUES('load_bucket/0',1);
INSERT INTO "mailtable_counters" VALUES('rows/rates',1);
INSERT INTO "mailtable_counters" VALUES('deliveries/orders/duplicate',1);
INSERT INTO "mailtable_counters" VALUES('deliveries/orders/held',1);
INSERT INTO "mailtable_counters" VALUES('deliveries/orders/loaded',3);
INSERT INTO "mailtable_counters" VALUES('rows/orders',4);
INSERT INTO "mailtable_counters" VALUES('deliveries/orders/withdrawn',2);
INSERT INTO "mailtable_counters" VALUES('deliveries/rates/superseded',1);
INSERT INTO "mailtable_counters" VALUES('deliveries/stock/superseded',1);
CREATE TABLE mailtable_dead_letters (
	id TEXT NOT NULL, 
	topic TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	body TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	parked_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "mailtable_dead_letters" VALUES('843fa2ab-5578-5725-8f86-226896f8ebc0','feed-matched','orders','{}','Not understood (id: missing, time: missing, feed: missing, message_id: missing, files: missing).','2027-01-08 16:22:20.286864');
CREATE TABLE mailtable_definitions (
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	spec JSON NOT NULL, 
	version INTEGER NOT NULL, 
	source TEXT, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	PRIMARY KEY (kind, name)
);
INSERT INTO "mailtable_definitions" VALUES('destinations','warehouse','{"url": {"env": "WAREHOUSE_URL"}}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
INSERT INTO "mailtable_definitions" VALUES('inboxes','reports','{"host": "127.0.0.1", "port": ${IMAP_PORT}, "username": "${IMAP_USER}", "password": {"sealed": "gAAAAABrQQ06_8BpJ7N16oh0j0VzIw56O3vmtY-fBYrr8k2tbTVAe5oulqKrIelfv998vt4F51pX-Iu-4bDRKU9kwWIWp_lCaQ=="}, "start_from": "beginning"}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
INSERT INTO "mailtable_definitions" VALUES('feeds','orders','{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "orders-*"}, "on_new_column": "add", "destination": "warehouse", "table": "orders", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}]}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
INSERT INTO "mailtable_definitions" VALUES('feeds','prices','{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "prices-*"}, "destination": "warehouse", "table": "prices", "mode": "upsert", "key": ["sku"], "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}]}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
INSERT INTO "mailtable_definitions" VALUES('feeds','stock','{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "stock-*"}, "destination": "warehouse", "table": "stock", "mode": "replace", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}], "metadata": {"supplier": {"constant": "acme"}}}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
INSERT INTO "mailtable_definitions" VALUES('feeds','rates','{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "rates-*"}, "destination": "warehouse", "table": "rates", "mode": "replace", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}]}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
INSERT INTO "mailtable_definitions" VALUES('feeds','sales','{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "sales-*"}, "destination": "warehouse", "table": "sales", "mode": "replace_period", "period": "report_date", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}], "metadata": {"report_date": {"from": "filename", "regex": "sales-(\\d{8})", "type": "date"}}}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
INSERT INTO "mailtable_definitions" VALUES('feeds','types','{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "types-*"}, "destination": "warehouse", "table": "types", "columns": [{"name": "sku", "source": "SKU"}, {"name": "quantity", "type": "integer"}, {"name": "price", "type": "decimal"}, {"name": "weight", "type": "float"}, {"name": "active", "type": "boolean"}, {"name": "sold_on", "type": "date"}, {"name": "opens_at", "type": "time"}, {"name": "updated_at", "type": "timestamp"}], "metadata": {"report_date": {"from": "filename", "regex": "types-(\\d{8})", "type": "date"}}, "schedule": {"every": "day", "at": "09:00:00"}}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
INSERT INTO "mailtable_definitions" VALUES('feeds','overdue','{"inbox": ["reports"], "sender": [{"domain": "acme.example"}], "filename": {"glob": "overdue-*"}, "destination": "warehouse", "table": "overdue", "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}], "expected_interval": "1s", "reminder_kind": "email", "reminder_target": {"sealed": "gAAAAABrQQ06ONccXCxdvjU6X0ALUOyKo3D_sHw44yrTlS96hLlS8jKtuFSIuD-zTQRryM7Pda7MbJyrne4iMjQMUF0qRhKs6AXgaalRCnisGm-vSq5CsU4="}}',1,'${DIRECTORY}/definitions.yaml','2027-01-08 16:22:18.504283','2027-01-08 16:22:18.504283');
CREATE TABLE mailtable_deliveries (
	id TEXT NOT NULL, 
	feed TEXT NOT NULL, 
	message_id TEXT NOT NULL, 
	part INTEGER NOT NULL, 
	filename TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	sha256 TEXT NOT NULL, 
	destination TEXT NOT NULL, 
	table_schema TEXT NOT NULL, 
	table_name TEXT NOT NULL, 
	granted BOOLEAN NOT NULL, 
	mode TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	status TEXT NOT NULL, 
	rows BIGINT, 
	rejected BIGINT NOT NULL, 
	waived JSON, 
	reason_code TEXT, 
	reason_row BIGINT, 
	reason_column TEXT, 
	reason TEXT, 
	notes JSON, 
	new_columns JSON, 
	missing_columns JSON, 
	received_at DATETIME NOT NULL, 
	uid BIGINT NOT NULL, 
	finished_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "mailtable_deliveries" VALUES('b9199b90-49bb-578c-83bd-cbe791e77004','orders','ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a',1,'orders-first.csv',21,'536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9','warehouse','','orders',1,'append','651095c051574a88fc6727492c0fe38ab762e2f8cb8d3441f0bdc6540d620545','loaded',2,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:00:00.000000',1,'2027-01-08 16:22:21.645446');
INSERT INTO "mailtable_deliveries" VALUES('dd509a6a-1539-5d8d-bfb8-30e6af9e9d31','orders','393620d6-f916-569e-b383-077439925e58',1,'orders-duplicate.csv',21,'536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9','warehouse','','orders',1,'append','e8a7391d8797707a3d75bd8cdde0d6e50372b60e42a68f759119acda310da7bd','duplicate',NULL,0,NULL,'repeated_file',NULL,NULL,'The same file came as delivery b9199b90. Release it to load it again.',NULL,NULL,NULL,'2026-01-05 09:01:00.000000',2,'2027-01-08 16:22:21.645446');
INSERT INTO "mailtable_deliveries" VALUES('3d79e290-c2d0-575c-b85a-7261269cbf46','orders','2926ac16-9cbe-57e2-b6a6-d92454d16c21',1,'orders-undone.csv',17,'a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9','warehouse','','orders',1,'append','9e8d72dc8aadeb091b86cad5766cd5b8fb01f52dcf60f7356d4bff40501cfd69','withdrawn',1,0,NULL,'withdrawn',NULL,NULL,'Undone: 1 row(s) were deleted.',NULL,NULL,NULL,'2026-01-05 09:02:00.000000',3,'2027-01-08 16:22:22.453444');
INSERT INTO "mailtable_deliveries" VALUES('1467b68f-1a00-505c-9d99-b864aa2968ba','orders','465d416f-35e2-5bdf-8360-77c40186a745',1,'orders-dismissed.csv',20,'6408c4f3c4587fd0f884f44e628e2554e3a4e5f081b411704fc9107313c3856f','warehouse','','orders',1,'append','5fbc74c3e8a01f7836fcc79eb26357acd4623fa95c62d7045e598e82210a8653','withdrawn',NULL,1,NULL,'withdrawn',2,'quantity','Dismissed.',NULL,NULL,NULL,'2026-01-05 09:03:00.000000',4,'2027-01-08 16:22:22.803854');
INSERT INTO "mailtable_deliveries" VALUES('09d22abb-14b8-5802-a621-3bbc5e9f0d40','orders','9eb33c5d-27e0-5a4e-ad57-7eb576d90795',1,'orders-learned.csv',30,'65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f','warehouse','','orders',1,'append','c257f89f52baa70c2b95060eef60e99acfa20ce358fd5f4b68859815d8fb2a2e','loaded',1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:04:00.000000',5,'2027-01-08 16:22:21.645446');
INSERT INTO "mailtable_deliveries" VALUES('40de532f-970d-5c89-af82-0dee7eb9f7a9','prices','08cde109-d5e8-58e4-b2c4-c1a9e15504b1',1,'prices-first.csv',23,'ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711','warehouse','','prices',1,'upsert','cda88dfe5e13cf287c801dd9ad83232df2adee2e8c2316186e6fafed86b7dcb8','loaded',2,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:05:00.000000',6,'2027-01-08 16:22:21.394431');
INSERT INTO "mailtable_deliveries" VALUES('9129d5ba-3a6a-5a9c-ba16-25369f537aac','prices','37e1802a-9c42-5d28-9f8a-329b685522b8',1,'prices-second.csv',18,'7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e','warehouse','','prices',1,'upsert','29beab36b18170527742b0fa22b37623057e7c8d4ead4213321e8b379ec5c5fd','loaded',1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:06:00.000000',7,'2027-01-08 16:22:21.394431');
INSERT INTO "mailtable_deliveries" VALUES('3fe4bbce-95c8-5119-9241-a9628039ea64','prices','c4b46d1f-a8a1-5a45-a6e6-c58805b700c2',1,'prices-held.csv',27,'7c728df6ba5fcd100e67c2823af9b8a4cb9f22aba4ef2ae37d77ca6b6274ab04','warehouse','','prices',1,'upsert','6cb5395c0a531fe67f17512466e7268822f90ffaca5782b3553479889e32f703','held',NULL,0,NULL,'new_column',NULL,NULL,'New column(s): note. Add them to the feed''s columns or ignore_columns, and retry.',NULL,'[{"name": "note", "source": "note"}]',NULL,'2026-01-05 09:07:00.000000',8,'2027-01-08 16:22:21.394431');
INSERT INTO "mailtable_deliveries" VALUES('89f9677f-3b4d-53bd-919c-7e82b20f36f1','stock','656cce5d-9dc3-50b7-9909-12feab495bd9',1,'stock-first.csv',21,'08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991','warehouse','','stock',1,'replace','4cc1679aff364b9b8d1e6e7a00439c67d3a6ee933209dc40db924f62f7d47daf','loaded',2,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:08:00.000000',9,'2027-01-08 16:22:21.310286');
INSERT INTO "mailtable_deliveries" VALUES('09be4e29-9647-5ad3-82d5-0ee8de521813','stock','c1b60e31-2b10-509e-a901-02665d5b40c8',1,'stock-second.csv',21,'e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e','warehouse','','stock',1,'replace','2248f3ad684408f2728522843fd034ed7eddbc601984a3b61e43e0a6c69bfc81','loaded',2,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:09:00.000000',10,'2027-01-08 16:22:21.310286');
INSERT INTO "mailtable_deliveries" VALUES('a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0','sales','cc242eae-615a-5624-bdf4-5d8181fe572f',1,'sales-20260104.csv',19,'f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3','warehouse','','sales',1,'replace_period','15bac29836b9137df298bbac0d36a4bc04704de2fd075970629d25cc1ac43606','loaded',1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:10:00.000000',11,'2027-01-08 16:22:21.448687');
INSERT INTO "mailtable_deliveries" VALUES('3fc9883e-4ea9-5950-ac75-ab7a7bd997e7','sales','5735bcd9-d194-56d4-a099-f0ee6cc5b6aa',1,'sales-20260105.csv',19,'b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f','warehouse','','sales',1,'replace_period','ec849218687c84143b62e89bb68511e9b743a2b577642f16778d701caac8fa9e','loaded',1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:11:00.000000',12,'2027-01-08 16:22:21.448687');
INSERT INTO "mailtable_deliveries" VALUES('a6c89347-62e2-5c9b-be6c-e901e2b7e705','sales','aca77e87-7aee-5609-a25e-29728c5c27e2',1,'sales-20260105-corrected.csv',19,'4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134','warehouse','','sales',1,'replace_period','2b6b6805127204d0af4077c292328305479e02cbd1889e1b89732dd1233c83df','loaded',1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:12:00.000000',13,'2027-01-08 16:22:21.448687');
INSERT INTO "mailtable_deliveries" VALUES('aab3492f-51c7-55f4-ad91-2a6878411c08','types','137de4ef-1ac9-55f3-aa21-c7a6eecb884e',1,'types-20260105.csv',122,'0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc','warehouse','','types',1,'append','772d002bec37c0fb6075aecb80205aafa0310b018699bcbebd6000dbce330d5c','loaded',1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-01-05 09:13:00.000000',14,'2027-01-08 16:22:21.577464');
INSERT INTO "mailtable_deliveries" VALUES('fd892c76-771f-5aab-8213-65ad06aa4bcf','rates','3c63ec76-1344-50c5-942b-29d967fd6c89',1,'rates-future.csv',17,'70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7','warehouse','','rates',1,'replace','22a42977b7cba14b13cbd1b9415a429a064df12a7e0283d12346c1dd5885c325','loaded',1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2090-01-01 00:00:00.000000',16,'2027-01-08 16:22:21.600439');
INSERT INTO "mailtable_deliveries" VALUES('6ddf91b5-6b75-56b9-8211-0afae8f2b7eb','stock','18ada723-0f8e-5c4a-94fb-9402b872e229',1,'stock-backdated.csv',21,'7c48e2e24eaf167db54f9c55384856ac894bccc941bd2b58b321ef37e9c0f07f','warehouse','','stock',1,'replace','b6f41077d231f97e7d551765df274f507e8ccae5a804a752ce327f86545f64a0','superseded',NULL,0,NULL,'superseded',NULL,NULL,'Newer data got there first.',NULL,NULL,NULL,'2026-01-05 08:00:00.000000',18,'2027-01-08 16:22:25.096728');
INSERT INTO "mailtable_deliveries" VALUES('33004d72-3714-51a9-84b1-9ad0cd2158ca','rates','00c2ac4b-34fe-5791-88a8-ff7723ed60e4',1,'rates-superseded.csv',17,'282b1b3ebb29511ea84a4d946a0ecbb396d71daec0bc654e7459db7a38f1ad98','warehouse','','rates',1,'replace','da2c739550c4d6b8cad593da7940339133d34cbd31c5ec7345103baa9bd300fe','superseded',NULL,0,NULL,'superseded',NULL,NULL,'Newer data got there first.',NULL,NULL,NULL,'2027-01-08 16:22:23.000000',17,'2027-01-08 16:22:25.078466');
CREATE TABLE mailtable_due_times (
	feed TEXT NOT NULL, 
	due_at DATETIME NOT NULL, 
	deadline DATETIME NOT NULL, 
	arrived_at DATETIME, 
	verdict TEXT NOT NULL, 
	PRIMARY KEY (feed, due_at)
);
INSERT INTO "mailtable_due_times" VALUES('overdue','2027-01-08 16:22:19.504283','2027-01-08 16:22:19.504283',NULL,'missing');
INSERT INTO "mailtable_due_times" VALUES('overdue','2027-01-08 16:22:20.504283','2027-01-08 16:22:20.504283',NULL,'missing');
INSERT INTO "mailtable_due_times" VALUES('overdue','2027-01-08 16:22:21.504283','2027-01-08 16:22:21.504283',NULL,'missing');
CREATE TABLE mailtable_held_files (
	event_id TEXT NOT NULL, 
	delivery_id TEXT, 
	message_id TEXT, 
	feed TEXT NOT NULL, 
	tell_at DATETIME, 
	PRIMARY KEY (event_id)
);
INSERT INTO "mailtable_held_files" VALUES('a276e42a-10c4-5dcb-b3bd-6e943880ed32','3fe4bbce-95c8-5119-9241-a9628039ea64',NULL,'prices',NULL);
CREATE TABLE mailtable_inbox_troubles (
	inbox TEXT NOT NULL, 
	id TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	announced_at DATETIME, 
	PRIMARY KEY (inbox)
);
CREATE TABLE mailtable_installation (
	id INTEGER NOT NULL, 
	sealed_proof TEXT, 
	originals_marker TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE mailtable_learned_columns (
	feed TEXT NOT NULL, 
	name TEXT NOT NULL, 
	source TEXT NOT NULL, 
	learned_at DATETIME NOT NULL, 
	PRIMARY KEY (feed, name)
);
INSERT INTO "mailtable_learned_columns" VALUES('orders','region','region','2027-01-08 16:22:21.425887');
CREATE TABLE mailtable_leases (
	name TEXT NOT NULL, 
	holder TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE mailtable_messages (
	id TEXT NOT NULL, 
	inbox TEXT NOT NULL, 
	uid_validity BIGINT, 
	uid BIGINT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	header_hash TEXT, 
	own_fingerprint TEXT, 
	whole BOOLEAN NOT NULL, 
	sender TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	shown_sender TEXT NOT NULL, 
	shown_subject TEXT NOT NULL, 
	attachments JSON NOT NULL, 
	damaged_files JSON NOT NULL, 
	record JSON NOT NULL, 
	authentication TEXT, 
	size BIGINT NOT NULL, 
	original TEXT, 
	quota_bytes BIGINT, 
	problem TEXT, 
	failed BOOLEAN NOT NULL, 
	retry_at DATETIME, 
	received_at DATETIME NOT NULL, 
	collected_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "mailtable_messages" VALUES('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a','reports',1799425335,1,'651095c051574a88fc6727492c0fe38ab762e2f8cb8d3441f0bdc6540d620545','259cc7a5c481057d1769c11a2442ea15a8ce4762ac546aaca6a7628dc4ef6bec','651095c051574a88fc6727492c0fe38ab762e2f8cb8d3441f0bdc6540d620545',1,'reports@acme.example','Résumé orders-first.csv','reports@acme.example','Résumé orders-first.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-first.csv", "size": 21, "sha256": "536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-first.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-first.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,752,'2026-01/ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a.eml',NULL,NULL,0,NULL,'2026-01-05 09:00:00.000000','2027-01-08 16:22:20.384292');
INSERT INTO "mailtable_messages" VALUES('393620d6-f916-569e-b383-077439925e58','reports',1799425335,2,'e8a7391d8797707a3d75bd8cdde0d6e50372b60e42a68f759119acda310da7bd','8322433d9f35312a9db22c045e7208e11851761c17b9c41d4bd3dc74d2ed9dc9','e8a7391d8797707a3d75bd8cdde0d6e50372b60e42a68f759119acda310da7bd',1,'reports@acme.example','Résumé orders-duplicate.csv','reports@acme.example','Résumé orders-duplicate.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-duplicate.csv", "size": 21, "sha256": "536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-duplicate.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-duplicate.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,764,'2026-01/393620d6-f916-569e-b383-077439925e58.eml',NULL,NULL,0,NULL,'2026-01-05 09:01:00.000000','2027-01-08 16:22:20.388824');
INSERT INTO "mailtable_messages" VALUES('2926ac16-9cbe-57e2-b6a6-d92454d16c21','reports',1799425335,3,'9e8d72dc8aadeb091b86cad5766cd5b8fb01f52dcf60f7356d4bff40501cfd69','46e5449b4aa432a7687d14f6f962325740238f94ec034d09336d0a8211a71c97','9e8d72dc8aadeb091b86cad5766cd5b8fb01f52dcf60f7356d4bff40501cfd69',1,'reports@acme.example','Résumé orders-undone.csv','reports@acme.example','Résumé orders-undone.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-undone.csv", "size": 17, "sha256": "a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-undone.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-undone.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,751,'2026-01/2926ac16-9cbe-57e2-b6a6-d92454d16c21.eml',NULL,NULL,0,NULL,'2026-01-05 09:02:00.000000','2027-01-08 16:22:20.389692');
INSERT INTO "mailtable_messages" VALUES('465d416f-35e2-5bdf-8360-77c40186a745','reports',1799425335,4,'5fbc74c3e8a01f7836fcc79eb26357acd4623fa95c62d7045e598e82210a8653','9734dc3299eff47fe54bd61dc347a0e47e39cda5dde5be30ebbc51b950cb6b6d','5fbc74c3e8a01f7836fcc79eb26357acd4623fa95c62d7045e598e82210a8653',1,'reports@acme.example','Résumé orders-dismissed.csv','reports@acme.example','Résumé orders-dismissed.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-dismissed.csv", "size": 20, "sha256": "6408c4f3c4587fd0f884f44e628e2554e3a4e5f081b411704fc9107313c3856f"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-dismissed.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-dismissed.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,764,'2026-01/465d416f-35e2-5bdf-8360-77c40186a745.eml',NULL,NULL,0,NULL,'2026-01-05 09:03:00.000000','2027-01-08 16:22:20.390383');
INSERT INTO "mailtable_messages" VALUES('9eb33c5d-27e0-5a4e-ad57-7eb576d90795','reports',1799425335,5,'c257f89f52baa70c2b95060eef60e99acfa20ce358fd5f4b68859815d8fb2a2e','d25b9546947d3da2d9eb69578dafce9c43f0fbb76666dfd414d95499c8a907e8','c257f89f52baa70c2b95060eef60e99acfa20ce358fd5f4b68859815d8fb2a2e',1,'reports@acme.example','Résumé orders-learned.csv','reports@acme.example','Résumé orders-learned.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-learned.csv", "size": 30, "sha256": "65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-learned.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-learned.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,770,'2026-01/9eb33c5d-27e0-5a4e-ad57-7eb576d90795.eml',NULL,NULL,0,NULL,'2026-01-05 09:04:00.000000','2027-01-08 16:22:20.391056');
INSERT INTO "mailtable_messages" VALUES('08cde109-d5e8-58e4-b2c4-c1a9e15504b1','reports',1799425335,6,'cda88dfe5e13cf287c801dd9ad83232df2adee2e8c2316186e6fafed86b7dcb8','11488d9bc811cd468d55db2d1788f93c4a7d12a3ac79cf30bda56c67a4467612','cda88dfe5e13cf287c801dd9ad83232df2adee2e8c2316186e6fafed86b7dcb8',1,'reports@acme.example','Résumé prices-first.csv','reports@acme.example','Résumé prices-first.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "prices-first.csv", "size": 23, "sha256": "ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 prices-first.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<prices-first.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,756,'2026-01/08cde109-d5e8-58e4-b2c4-c1a9e15504b1.eml',NULL,NULL,0,NULL,'2026-01-05 09:05:00.000000','2027-01-08 16:22:20.391599');
INSERT INTO "mailtable_messages" VALUES('37e1802a-9c42-5d28-9f8a-329b685522b8','reports',1799425335,7,'29beab36b18170527742b0fa22b37623057e7c8d4ead4213321e8b379ec5c5fd','098e8cca5a175352c8b26eb59e59d2a2604dbfb749a450f003211639dacc075e','29beab36b18170527742b0fa22b37623057e7c8d4ead4213321e8b379ec5c5fd',1,'reports@acme.example','Résumé prices-second.csv','reports@acme.example','Résumé prices-second.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "prices-second.csv", "size": 18, "sha256": "7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 prices-second.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<prices-second.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,751,'2026-01/37e1802a-9c42-5d28-9f8a-329b685522b8.eml',NULL,NULL,0,NULL,'2026-01-05 09:06:00.000000','2027-01-08 16:22:20.392199');
INSERT INTO "mailtable_messages" VALUES('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2','reports',1799425335,8,'6cb5395c0a531fe67f17512466e7268822f90ffaca5782b3553479889e32f703','a6dd0e9e93dd1e2db44d61ab612b92169aa160abd3b7e3228bc237abfb19313c','6cb5395c0a531fe67f17512466e7268822f90ffaca5782b3553479889e32f703',1,'reports@acme.example','Résumé prices-held.csv','reports@acme.example','Résumé prices-held.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "prices-held.csv", "size": 27, "sha256": "7c728df6ba5fcd100e67c2823af9b8a4cb9f22aba4ef2ae37d77ca6b6274ab04"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 prices-held.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<prices-held.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,757,'2026-01/c4b46d1f-a8a1-5a45-a6e6-c58805b700c2.eml',NULL,NULL,0,NULL,'2026-01-05 09:07:00.000000','2027-01-08 16:22:20.392738');
INSERT INTO "mailtable_messages" VALUES('656cce5d-9dc3-50b7-9909-12feab495bd9','reports',1799425335,9,'4cc1679aff364b9b8d1e6e7a00439c67d3a6ee933209dc40db924f62f7d47daf','fa0b153aa6cd7fa75bb45c1d142826b32a0db6fe8cb8df473704bf823e52691e','4cc1679aff364b9b8d1e6e7a00439c67d3a6ee933209dc40db924f62f7d47daf',1,'reports@acme.example','Résumé stock-first.csv','reports@acme.example','Résumé stock-first.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "stock-first.csv", "size": 21, "sha256": "08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 stock-first.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<stock-first.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,749,'2026-01/656cce5d-9dc3-50b7-9909-12feab495bd9.eml',NULL,NULL,0,NULL,'2026-01-05 09:08:00.000000','2027-01-08 16:22:20.393385');
INSERT INTO "mailtable_messages" VALUES('c1b60e31-2b10-509e-a901-02665d5b40c8','reports',1799425335,10,'2248f3ad684408f2728522843fd034ed7eddbc601984a3b61e43e0a6c69bfc81','92e7686d842a7d07e156dd698041423af6df30c2bf51dc88f1391878b818b5d9','2248f3ad684408f2728522843fd034ed7eddbc601984a3b61e43e0a6c69bfc81',1,'reports@acme.example','Résumé stock-second.csv','reports@acme.example','Résumé stock-second.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "stock-second.csv", "size": 21, "sha256": "e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 stock-second.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<stock-second.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,752,'2026-01/c1b60e31-2b10-509e-a901-02665d5b40c8.eml',NULL,NULL,0,NULL,'2026-01-05 09:09:00.000000','2027-01-08 16:22:20.393921');
INSERT INTO "mailtable_messages" VALUES('cc242eae-615a-5624-bdf4-5d8181fe572f','reports',1799425335,11,'15bac29836b9137df298bbac0d36a4bc04704de2fd075970629d25cc1ac43606','7a797ab814116d282053b675f09b5d154ff2d6eafdc2644da75844beb325df98','15bac29836b9137df298bbac0d36a4bc04704de2fd075970629d25cc1ac43606',1,'reports@acme.example','Résumé sales-20260104.csv','reports@acme.example','Résumé sales-20260104.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "sales-20260104.csv", "size": 19, "sha256": "f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 sales-20260104.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<sales-20260104.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,758,'2026-01/cc242eae-615a-5624-bdf4-5d8181fe572f.eml',NULL,NULL,0,NULL,'2026-01-05 09:10:00.000000','2027-01-08 16:22:20.394457');
INSERT INTO "mailtable_messages" VALUES('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa','reports',1799425335,12,'ec849218687c84143b62e89bb68511e9b743a2b577642f16778d701caac8fa9e','c3f073bc47cd7a3ca64296a27388a0b25258553818108540d3bdeb4c959592f5','ec849218687c84143b62e89bb68511e9b743a2b577642f16778d701caac8fa9e',1,'reports@acme.example','Résumé sales-20260105.csv','reports@acme.example','Résumé sales-20260105.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "sales-20260105.csv", "size": 19, "sha256": "b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 sales-20260105.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<sales-20260105.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,758,'2026-01/5735bcd9-d194-56d4-a099-f0ee6cc5b6aa.eml',NULL,NULL,0,NULL,'2026-01-05 09:11:00.000000','2027-01-08 16:22:20.394994');
INSERT INTO "mailtable_messages" VALUES('aca77e87-7aee-5609-a25e-29728c5c27e2','reports',1799425335,13,'2b6b6805127204d0af4077c292328305479e02cbd1889e1b89732dd1233c83df','e98c7c811b469ec6ae57b2e18cc4ed1b62daf561f703a5040b6546bb35588819','2b6b6805127204d0af4077c292328305479e02cbd1889e1b89732dd1233c83df',1,'reports@acme.example','Résumé sales-20260105-corrected.csv','reports@acme.example','Résumé sales-20260105-corrected.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "sales-20260105-corrected.csv", "size": 19, "sha256": "4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 sales-20260105-corrected.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<sales-20260105-corrected.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,788,'2026-01/aca77e87-7aee-5609-a25e-29728c5c27e2.eml',NULL,NULL,0,NULL,'2026-01-05 09:12:00.000000','2027-01-08 16:22:20.395537');
INSERT INTO "mailtable_messages" VALUES('137de4ef-1ac9-55f3-aa21-c7a6eecb884e','reports',1799425335,14,'772d002bec37c0fb6075aecb80205aafa0310b018699bcbebd6000dbce330d5c','0386feab63ffad599658ab15224515dd3097e05ac6e521f94a4c737387b56232','772d002bec37c0fb6075aecb80205aafa0310b018699bcbebd6000dbce330d5c',1,'reports@acme.example','Résumé types-20260105.csv','reports@acme.example','Résumé types-20260105.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "types-20260105.csv", "size": 122, "sha256": "0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 types-20260105.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<types-20260105.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,898,'2026-01/137de4ef-1ac9-55f3-aa21-c7a6eecb884e.eml',NULL,NULL,0,NULL,'2026-01-05 09:13:00.000000','2027-01-08 16:22:20.396113');
INSERT INTO "mailtable_messages" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','reports',1799425335,15,'c2d8d3b73ce1ff8ca41e761d5e8bed52d93c49ae2edb5a2f60a1da70d27219fd','da0e3223bc277043be24769915933a29eb83e0d63e3eb6396200b5c35f7abf1a','c2d8d3b73ce1ff8ca41e761d5e8bed52d93c49ae2edb5a2f60a1da70d27219fd',1,'reports@acme.example','Résumé unmatched.csv','reports@acme.example','Résumé unmatched.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "unmatched.csv", "size": 17, "sha256": "58ed46a7e103b30bb3ce1a2a9348db2bdab74db480d7f90d81ff73be106db1db"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 unmatched.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<unmatched.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,739,'2026-01/2c068de7-c6cf-5411-817b-60f5b7ceb876.eml',739,NULL,0,NULL,'2026-01-05 09:14:00.000000','2027-01-08 16:22:20.396631');
INSERT INTO "mailtable_messages" VALUES('3c63ec76-1344-50c5-942b-29d967fd6c89','reports',1799425335,16,'22a42977b7cba14b13cbd1b9415a429a064df12a7e0283d12346c1dd5885c325','22f539780f90b1f1e78ca5f2ea5de0244faaba86a21c8da79fa5b33a4025ae01','22a42977b7cba14b13cbd1b9415a429a064df12a7e0283d12346c1dd5885c325',1,'reports@acme.example','Résumé rates-future.csv','reports@acme.example','Résumé rates-future.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "rates-future.csv", "size": 17, "sha256": "70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 rates-future.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<rates-future.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,748,'2090-01/3c63ec76-1344-50c5-942b-29d967fd6c89.eml',NULL,NULL,0,NULL,'2090-01-01 00:00:00.000000','2027-01-08 16:22:20.397179');
INSERT INTO "mailtable_messages" VALUES('00c2ac4b-34fe-5791-88a8-ff7723ed60e4','reports',1799425335,17,'da2c739550c4d6b8cad593da7940339133d34cbd31c5ec7345103baa9bd300fe','a7feb5ed989c6366ae6c6d3715b5805750cf4808e972dc627b618f5a99190358','da2c739550c4d6b8cad593da7940339133d34cbd31c5ec7345103baa9bd300fe',1,'reports@acme.example','Résumé rates-superseded.csv','reports@acme.example','Résumé rates-superseded.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "rates-superseded.csv", "size": 17, "sha256": "282b1b3ebb29511ea84a4d946a0ecbb396d71daec0bc654e7459db7a38f1ad98"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 rates-superseded.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<rates-superseded.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,760,'2027-01/00c2ac4b-34fe-5791-88a8-ff7723ed60e4.eml',NULL,NULL,0,NULL,'2027-01-08 16:22:23.000000','2027-01-08 16:22:24.293345');
INSERT INTO "mailtable_messages" VALUES('18ada723-0f8e-5c4a-94fb-9402b872e229','reports',1799425335,18,'b6f41077d231f97e7d551765df274f507e8ccae5a804a752ce327f86545f64a0','408f7f6491217b44de3979d2f2455da57c27783160f39954f2cb537e297e05ee','b6f41077d231f97e7d551765df274f507e8ccae5a804a752ce327f86545f64a0',1,'reports@acme.example','Résumé stock-backdated.csv','reports@acme.example','Résumé stock-backdated.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "stock-backdated.csv", "size": 21, "sha256": "7c48e2e24eaf167db54f9c55384856ac894bccc941bd2b58b321ef37e9c0f07f"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 stock-backdated.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<stock-backdated.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,761,'2026-01/18ada723-0f8e-5c4a-94fb-9402b872e229.eml',NULL,NULL,0,NULL,'2026-01-05 08:00:00.000000','2027-01-08 16:22:24.297535');
INSERT INTO "mailtable_messages" VALUES('9343ad40-cc9b-5097-aca5-4c7cbce3124d','reports',1799425335,19,'b991b437f8c0a57d25507f890a4c79925efaacbc86b4bbc3562996f09f294f92','91912cde4a898bc27f1d6382dbbfd76f9a55a0ea91735d8c31efe26921c320b0','b991b437f8c0a57d25507f890a4c79925efaacbc86b4bbc3562996f09f294f92',1,'reports@acme.example','Résumé orders-routed.csv','reports@acme.example','Résumé orders-routed.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "orders-routed.csv", "size": 30, "sha256": "590aaba141e298aeae2e56c9773e3146ecc38a1e1f9e43a3d1be33f30e2b4103"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 orders-routed.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<orders-routed.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,767,'2026-01/9343ad40-cc9b-5097-aca5-4c7cbce3124d.eml',NULL,NULL,0,NULL,'2026-01-05 10:00:00.000000','2027-01-08 16:22:25.613621');
INSERT INTO "mailtable_messages" VALUES('47c5ae1e-a9a1-5927-8d02-1cbcab46360b','reports',1799425335,20,'4decd295dbb98ff4bb3a4b30f9b40def8f1454adac6498f967d3746ab01add54','5be3fc9e3ba78502417f9f4f8fef30c1902e8ff593a91dc4ac9c6008b83a5e58','4decd295dbb98ff4bb3a4b30f9b40def8f1454adac6498f967d3746ab01add54',1,'reports@acme.example','Résumé prices-collected.csv','reports@acme.example','Résumé prices-collected.csv','[{"part": 0, "filename": "logo.png", "size": 8, "sha256": "4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"}, {"part": 1, "filename": "prices-collected.csv", "size": 18, "sha256": "adca7fde23eacb3c5bbe71a9d9c07be0b73d52552b29de587cb506e9cd1f7fc5"}]','[]','{"headers": {"from": "Acme <reports@acme.example>", "to": "data@lab.example", "subject": "R\u00e9sum\u00e9 prices-collected.csv", "date": "Mon, 05 Jan 2026 09:00:00 +0000", "message-id": "<prices-collected.csv@acme.example>", "content-type": "multipart/mixed; boundary=\"boundary\""}, "headers_truncated": false, "forwarded_by": null, "body": null, "body_truncated": false, "body_omitted_reason": "not_requested"}',NULL,760,'2026-01/47c5ae1e-a9a1-5927-8d02-1cbcab46360b.eml',NULL,NULL,0,NULL,'2026-01-05 11:00:00.000000','2027-01-08 16:22:26.105821');
CREATE TABLE mailtable_near_misses (
	message_id TEXT NOT NULL, 
	feed TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	received_at DATETIME NOT NULL, 
	PRIMARY KEY (message_id, feed)
);
INSERT INTO "mailtable_near_misses" VALUES('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a','overdue','filename','2026-01-05 09:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a','prices','filename','2026-01-05 09:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a','rates','filename','2026-01-05 09:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a','sales','filename','2026-01-05 09:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a','stock','filename','2026-01-05 09:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a','types','filename','2026-01-05 09:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('393620d6-f916-569e-b383-077439925e58','overdue','filename','2026-01-05 09:01:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('393620d6-f916-569e-b383-077439925e58','prices','filename','2026-01-05 09:01:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('393620d6-f916-569e-b383-077439925e58','rates','filename','2026-01-05 09:01:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('393620d6-f916-569e-b383-077439925e58','sales','filename','2026-01-05 09:01:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('393620d6-f916-569e-b383-077439925e58','stock','filename','2026-01-05 09:01:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('393620d6-f916-569e-b383-077439925e58','types','filename','2026-01-05 09:01:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2926ac16-9cbe-57e2-b6a6-d92454d16c21','overdue','filename','2026-01-05 09:02:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2926ac16-9cbe-57e2-b6a6-d92454d16c21','prices','filename','2026-01-05 09:02:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2926ac16-9cbe-57e2-b6a6-d92454d16c21','rates','filename','2026-01-05 09:02:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2926ac16-9cbe-57e2-b6a6-d92454d16c21','sales','filename','2026-01-05 09:02:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2926ac16-9cbe-57e2-b6a6-d92454d16c21','stock','filename','2026-01-05 09:02:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2926ac16-9cbe-57e2-b6a6-d92454d16c21','types','filename','2026-01-05 09:02:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('465d416f-35e2-5bdf-8360-77c40186a745','overdue','filename','2026-01-05 09:03:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('465d416f-35e2-5bdf-8360-77c40186a745','prices','filename','2026-01-05 09:03:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('465d416f-35e2-5bdf-8360-77c40186a745','rates','filename','2026-01-05 09:03:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('465d416f-35e2-5bdf-8360-77c40186a745','sales','filename','2026-01-05 09:03:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('465d416f-35e2-5bdf-8360-77c40186a745','stock','filename','2026-01-05 09:03:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('465d416f-35e2-5bdf-8360-77c40186a745','types','filename','2026-01-05 09:03:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9eb33c5d-27e0-5a4e-ad57-7eb576d90795','overdue','filename','2026-01-05 09:04:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9eb33c5d-27e0-5a4e-ad57-7eb576d90795','prices','filename','2026-01-05 09:04:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9eb33c5d-27e0-5a4e-ad57-7eb576d90795','rates','filename','2026-01-05 09:04:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9eb33c5d-27e0-5a4e-ad57-7eb576d90795','sales','filename','2026-01-05 09:04:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9eb33c5d-27e0-5a4e-ad57-7eb576d90795','stock','filename','2026-01-05 09:04:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9eb33c5d-27e0-5a4e-ad57-7eb576d90795','types','filename','2026-01-05 09:04:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('08cde109-d5e8-58e4-b2c4-c1a9e15504b1','orders','filename','2026-01-05 09:05:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('08cde109-d5e8-58e4-b2c4-c1a9e15504b1','overdue','filename','2026-01-05 09:05:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('08cde109-d5e8-58e4-b2c4-c1a9e15504b1','rates','filename','2026-01-05 09:05:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('08cde109-d5e8-58e4-b2c4-c1a9e15504b1','sales','filename','2026-01-05 09:05:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('08cde109-d5e8-58e4-b2c4-c1a9e15504b1','stock','filename','2026-01-05 09:05:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('08cde109-d5e8-58e4-b2c4-c1a9e15504b1','types','filename','2026-01-05 09:05:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('37e1802a-9c42-5d28-9f8a-329b685522b8','orders','filename','2026-01-05 09:06:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('37e1802a-9c42-5d28-9f8a-329b685522b8','overdue','filename','2026-01-05 09:06:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('37e1802a-9c42-5d28-9f8a-329b685522b8','rates','filename','2026-01-05 09:06:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('37e1802a-9c42-5d28-9f8a-329b685522b8','sales','filename','2026-01-05 09:06:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('37e1802a-9c42-5d28-9f8a-329b685522b8','stock','filename','2026-01-05 09:06:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('37e1802a-9c42-5d28-9f8a-329b685522b8','types','filename','2026-01-05 09:06:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2','orders','filename','2026-01-05 09:07:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2','overdue','filename','2026-01-05 09:07:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2','rates','filename','2026-01-05 09:07:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2','sales','filename','2026-01-05 09:07:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2','stock','filename','2026-01-05 09:07:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2','types','filename','2026-01-05 09:07:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('656cce5d-9dc3-50b7-9909-12feab495bd9','orders','filename','2026-01-05 09:08:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('656cce5d-9dc3-50b7-9909-12feab495bd9','overdue','filename','2026-01-05 09:08:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('656cce5d-9dc3-50b7-9909-12feab495bd9','prices','filename','2026-01-05 09:08:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('656cce5d-9dc3-50b7-9909-12feab495bd9','rates','filename','2026-01-05 09:08:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('656cce5d-9dc3-50b7-9909-12feab495bd9','sales','filename','2026-01-05 09:08:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('656cce5d-9dc3-50b7-9909-12feab495bd9','types','filename','2026-01-05 09:08:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c1b60e31-2b10-509e-a901-02665d5b40c8','orders','filename','2026-01-05 09:09:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c1b60e31-2b10-509e-a901-02665d5b40c8','overdue','filename','2026-01-05 09:09:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c1b60e31-2b10-509e-a901-02665d5b40c8','prices','filename','2026-01-05 09:09:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c1b60e31-2b10-509e-a901-02665d5b40c8','rates','filename','2026-01-05 09:09:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c1b60e31-2b10-509e-a901-02665d5b40c8','sales','filename','2026-01-05 09:09:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('c1b60e31-2b10-509e-a901-02665d5b40c8','types','filename','2026-01-05 09:09:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('cc242eae-615a-5624-bdf4-5d8181fe572f','orders','filename','2026-01-05 09:10:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('cc242eae-615a-5624-bdf4-5d8181fe572f','overdue','filename','2026-01-05 09:10:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('cc242eae-615a-5624-bdf4-5d8181fe572f','prices','filename','2026-01-05 09:10:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('cc242eae-615a-5624-bdf4-5d8181fe572f','rates','filename','2026-01-05 09:10:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('cc242eae-615a-5624-bdf4-5d8181fe572f','stock','filename','2026-01-05 09:10:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('cc242eae-615a-5624-bdf4-5d8181fe572f','types','filename','2026-01-05 09:10:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa','orders','filename','2026-01-05 09:11:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa','overdue','filename','2026-01-05 09:11:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa','prices','filename','2026-01-05 09:11:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa','rates','filename','2026-01-05 09:11:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa','stock','filename','2026-01-05 09:11:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa','types','filename','2026-01-05 09:11:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('aca77e87-7aee-5609-a25e-29728c5c27e2','orders','filename','2026-01-05 09:12:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('aca77e87-7aee-5609-a25e-29728c5c27e2','overdue','filename','2026-01-05 09:12:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('aca77e87-7aee-5609-a25e-29728c5c27e2','prices','filename','2026-01-05 09:12:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('aca77e87-7aee-5609-a25e-29728c5c27e2','rates','filename','2026-01-05 09:12:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('aca77e87-7aee-5609-a25e-29728c5c27e2','stock','filename','2026-01-05 09:12:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('aca77e87-7aee-5609-a25e-29728c5c27e2','types','filename','2026-01-05 09:12:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('137de4ef-1ac9-55f3-aa21-c7a6eecb884e','orders','filename','2026-01-05 09:13:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('137de4ef-1ac9-55f3-aa21-c7a6eecb884e','overdue','filename','2026-01-05 09:13:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('137de4ef-1ac9-55f3-aa21-c7a6eecb884e','prices','filename','2026-01-05 09:13:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('137de4ef-1ac9-55f3-aa21-c7a6eecb884e','rates','filename','2026-01-05 09:13:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('137de4ef-1ac9-55f3-aa21-c7a6eecb884e','sales','filename','2026-01-05 09:13:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('137de4ef-1ac9-55f3-aa21-c7a6eecb884e','stock','filename','2026-01-05 09:13:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','orders','filename','2026-01-05 09:14:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','overdue','filename','2026-01-05 09:14:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','prices','filename','2026-01-05 09:14:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','rates','filename','2026-01-05 09:14:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','sales','filename','2026-01-05 09:14:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','stock','filename','2026-01-05 09:14:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','types','filename','2026-01-05 09:14:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('3c63ec76-1344-50c5-942b-29d967fd6c89','orders','filename','2090-01-01 00:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('3c63ec76-1344-50c5-942b-29d967fd6c89','overdue','filename','2090-01-01 00:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('3c63ec76-1344-50c5-942b-29d967fd6c89','prices','filename','2090-01-01 00:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('3c63ec76-1344-50c5-942b-29d967fd6c89','sales','filename','2090-01-01 00:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('3c63ec76-1344-50c5-942b-29d967fd6c89','stock','filename','2090-01-01 00:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('3c63ec76-1344-50c5-942b-29d967fd6c89','types','filename','2090-01-01 00:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('18ada723-0f8e-5c4a-94fb-9402b872e229','orders','filename','2026-01-05 08:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('18ada723-0f8e-5c4a-94fb-9402b872e229','overdue','filename','2026-01-05 08:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('18ada723-0f8e-5c4a-94fb-9402b872e229','prices','filename','2026-01-05 08:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('18ada723-0f8e-5c4a-94fb-9402b872e229','rates','filename','2026-01-05 08:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('18ada723-0f8e-5c4a-94fb-9402b872e229','sales','filename','2026-01-05 08:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('18ada723-0f8e-5c4a-94fb-9402b872e229','types','filename','2026-01-05 08:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('00c2ac4b-34fe-5791-88a8-ff7723ed60e4','orders','filename','2027-01-08 16:22:23.000000');
INSERT INTO "mailtable_near_misses" VALUES('00c2ac4b-34fe-5791-88a8-ff7723ed60e4','overdue','filename','2027-01-08 16:22:23.000000');
INSERT INTO "mailtable_near_misses" VALUES('00c2ac4b-34fe-5791-88a8-ff7723ed60e4','prices','filename','2027-01-08 16:22:23.000000');
INSERT INTO "mailtable_near_misses" VALUES('00c2ac4b-34fe-5791-88a8-ff7723ed60e4','sales','filename','2027-01-08 16:22:23.000000');
INSERT INTO "mailtable_near_misses" VALUES('00c2ac4b-34fe-5791-88a8-ff7723ed60e4','stock','filename','2027-01-08 16:22:23.000000');
INSERT INTO "mailtable_near_misses" VALUES('00c2ac4b-34fe-5791-88a8-ff7723ed60e4','types','filename','2027-01-08 16:22:23.000000');
INSERT INTO "mailtable_near_misses" VALUES('9343ad40-cc9b-5097-aca5-4c7cbce3124d','overdue','filename','2026-01-05 10:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9343ad40-cc9b-5097-aca5-4c7cbce3124d','prices','filename','2026-01-05 10:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9343ad40-cc9b-5097-aca5-4c7cbce3124d','rates','filename','2026-01-05 10:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9343ad40-cc9b-5097-aca5-4c7cbce3124d','sales','filename','2026-01-05 10:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9343ad40-cc9b-5097-aca5-4c7cbce3124d','stock','filename','2026-01-05 10:00:00.000000');
INSERT INTO "mailtable_near_misses" VALUES('9343ad40-cc9b-5097-aca5-4c7cbce3124d','types','filename','2026-01-05 10:00:00.000000');
CREATE TABLE mailtable_notifications (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	feed TEXT NOT NULL, 
	role TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	target_hash TEXT NOT NULL, 
	notice JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	attempts INTEGER NOT NULL, 
	next_attempt_at DATETIME, 
	claimed_until DATETIME, 
	sent_at DATETIME, 
	failure TEXT, 
	PRIMARY KEY (number), 
	UNIQUE (id)
);
INSERT INTO "mailtable_notifications" VALUES(1,'ebd02e3f-4ab1-5f88-8bbb-82e61eb145d2','feed-overdue','40e5d2de-07cd-4de0-992c-c504a83882f7','overdue','reminder','email','a63a7b79d36c9d6ad331e4c8aa9fe970d11b8d28f684da2baf89e63b8f170577','{"id": "ebd02e3f-4ab1-5f88-8bbb-82e61eb145d2", "type": "feed-overdue", "timestamp": "2027-01-08T16:22:21.677781Z", "feed": "overdue", "feeds": ["overdue"], "title": "Feed overdue is overdue", "lines": ["Mail from reports@acme.example with the subject \"R\u00e9sum\u00e9 unmatched.csv\" arrived Mon 2026-01-05 09:14 UTC. It did not match the feed''s filename rule.", "The deadline was Fri 2027-01-08 16:22 UTC. It has missed 3 due times.", "No file has loaded yet."], "url": "http://127.0.0.1:8080/messages/2c068de7-c6cf-5411-817b-60f5b7ceb876", "cause": "unmatched", "stage": "first", "inbox": null, "breach_id": "40e5d2de-07cd-4de0-992c-c504a83882f7", "deadline": "2027-01-08T16:22:19.504283Z", "last_received_at": null, "count": null}','2027-01-08 16:22:21.677781',2,'2027-01-08 16:22:29.151439',NULL,NULL,'Email needs MAILTABLE_SMTP_HOST, and an address in MAILTABLE_SMTP_FROM.');
CREATE TABLE mailtable_oauth_tokens (
	inbox TEXT NOT NULL, 
	issued_for TEXT NOT NULL, 
	sealed_refresh_token TEXT NOT NULL, 
	PRIMARY KEY (inbox)
);
CREATE TABLE mailtable_outages (
	destination TEXT NOT NULL, 
	table_schema TEXT NOT NULL, 
	table_name TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	PRIMARY KEY (destination, table_schema, table_name)
);
CREATE TABLE mailtable_outbox (
	id INTEGER NOT NULL, 
	topic TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	body TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	sent_at DATETIME, 
	handled INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "mailtable_outbox" VALUES(1,'feed-matched','orders','{}','2026-01-05 09:00:00','2027-01-08 16:22:20.303852',15);
INSERT INTO "mailtable_outbox" VALUES(2,'dead-letter','feed-matched','{"id":"69276b3e-40ca-5cf6-af3b-82e5e766c166","time":"2027-01-08T16:22:20.286864Z","letter_id":"843fa2ab-5578-5725-8f86-226896f8ebc0","original_topic":"feed-matched","reason":"Not understood (id: missing, time: missing, feed: missing, message_id: missing, files: missing).","body":"{}"}','2027-01-08 16:22:20.286864','2027-01-08 16:22:20.322311',15);
INSERT INTO "mailtable_outbox" VALUES(3,'message-fetched','reports','{"id":"72678b30-bb68-584d-8e6d-17718c02932a","time":"2027-01-08T16:22:20.384292Z","message_id":"ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a","inbox":"reports","received_at":"2026-01-05T09:00:00Z","fingerprint":"651095c051574a88fc6727492c0fe38ab762e2f8cb8d3441f0bdc6540d620545","original":"2026-01/ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-first.csv","size":21,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]}','2027-01-08 16:22:20.384292','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(4,'message-fetched','reports','{"id":"406224f2-b95d-5f30-adfc-4ba5c75fc372","time":"2027-01-08T16:22:20.388824Z","message_id":"393620d6-f916-569e-b383-077439925e58","inbox":"reports","received_at":"2026-01-05T09:01:00Z","fingerprint":"e8a7391d8797707a3d75bd8cdde0d6e50372b60e42a68f759119acda310da7bd","original":"2026-01/393620d6-f916-569e-b383-077439925e58.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-duplicate.csv","size":21,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]}','2027-01-08 16:22:20.388824','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(5,'message-fetched','reports','{"id":"70f54517-fc80-5d9c-9a5f-6cef8fe0bac4","time":"2027-01-08T16:22:20.389692Z","message_id":"2926ac16-9cbe-57e2-b6a6-d92454d16c21","inbox":"reports","received_at":"2026-01-05T09:02:00Z","fingerprint":"9e8d72dc8aadeb091b86cad5766cd5b8fb01f52dcf60f7356d4bff40501cfd69","original":"2026-01/2926ac16-9cbe-57e2-b6a6-d92454d16c21.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-undone.csv","size":17,"sha256":"a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9"}]}','2027-01-08 16:22:20.389692','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(6,'message-fetched','reports','{"id":"d9233680-08b9-55b0-8f06-dd9a02806704","time":"2027-01-08T16:22:20.390383Z","message_id":"465d416f-35e2-5bdf-8360-77c40186a745","inbox":"reports","received_at":"2026-01-05T09:03:00Z","fingerprint":"5fbc74c3e8a01f7836fcc79eb26357acd4623fa95c62d7045e598e82210a8653","original":"2026-01/465d416f-35e2-5bdf-8360-77c40186a745.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-dismissed.csv","size":20,"sha256":"6408c4f3c4587fd0f884f44e628e2554e3a4e5f081b411704fc9107313c3856f"}]}','2027-01-08 16:22:20.390383','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(7,'message-fetched','reports','{"id":"e287af79-02be-5a21-af12-846abd689051","time":"2027-01-08T16:22:20.391056Z","message_id":"9eb33c5d-27e0-5a4e-ad57-7eb576d90795","inbox":"reports","received_at":"2026-01-05T09:04:00Z","fingerprint":"c257f89f52baa70c2b95060eef60e99acfa20ce358fd5f4b68859815d8fb2a2e","original":"2026-01/9eb33c5d-27e0-5a4e-ad57-7eb576d90795.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-learned.csv","size":30,"sha256":"65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f"}]}','2027-01-08 16:22:20.391056','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(8,'message-fetched','reports','{"id":"838d107d-20ce-57c0-8986-8243e1296ce2","time":"2027-01-08T16:22:20.391599Z","message_id":"08cde109-d5e8-58e4-b2c4-c1a9e15504b1","inbox":"reports","received_at":"2026-01-05T09:05:00Z","fingerprint":"cda88dfe5e13cf287c801dd9ad83232df2adee2e8c2316186e6fafed86b7dcb8","original":"2026-01/08cde109-d5e8-58e4-b2c4-c1a9e15504b1.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"prices-first.csv","size":23,"sha256":"ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711"}]}','2027-01-08 16:22:20.391599','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(9,'message-fetched','reports','{"id":"f6d61f87-1785-59af-8085-b9e5e73595c5","time":"2027-01-08T16:22:20.392199Z","message_id":"37e1802a-9c42-5d28-9f8a-329b685522b8","inbox":"reports","received_at":"2026-01-05T09:06:00Z","fingerprint":"29beab36b18170527742b0fa22b37623057e7c8d4ead4213321e8b379ec5c5fd","original":"2026-01/37e1802a-9c42-5d28-9f8a-329b685522b8.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"prices-second.csv","size":18,"sha256":"7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e"}]}','2027-01-08 16:22:20.392199','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(10,'message-fetched','reports','{"id":"7527ac7c-5ece-5c41-9ea2-54e237bd63ec","time":"2027-01-08T16:22:20.392738Z","message_id":"c4b46d1f-a8a1-5a45-a6e6-c58805b700c2","inbox":"reports","received_at":"2026-01-05T09:07:00Z","fingerprint":"6cb5395c0a531fe67f17512466e7268822f90ffaca5782b3553479889e32f703","original":"2026-01/c4b46d1f-a8a1-5a45-a6e6-c58805b700c2.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"prices-held.csv","size":27,"sha256":"7c728df6ba5fcd100e67c2823af9b8a4cb9f22aba4ef2ae37d77ca6b6274ab04"}]}','2027-01-08 16:22:20.392738','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(11,'message-fetched','reports','{"id":"1b81d87b-aca0-5396-8c07-e4eb397d290d","time":"2027-01-08T16:22:20.393385Z","message_id":"656cce5d-9dc3-50b7-9909-12feab495bd9","inbox":"reports","received_at":"2026-01-05T09:08:00Z","fingerprint":"4cc1679aff364b9b8d1e6e7a00439c67d3a6ee933209dc40db924f62f7d47daf","original":"2026-01/656cce5d-9dc3-50b7-9909-12feab495bd9.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"stock-first.csv","size":21,"sha256":"08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991"}]}','2027-01-08 16:22:20.393385','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(12,'message-fetched','reports','{"id":"0388d9c7-a5fa-5f14-96f4-ed6c3b8ddd63","time":"2027-01-08T16:22:20.393921Z","message_id":"c1b60e31-2b10-509e-a901-02665d5b40c8","inbox":"reports","received_at":"2026-01-05T09:09:00Z","fingerprint":"2248f3ad684408f2728522843fd034ed7eddbc601984a3b61e43e0a6c69bfc81","original":"2026-01/c1b60e31-2b10-509e-a901-02665d5b40c8.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"stock-second.csv","size":21,"sha256":"e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e"}]}','2027-01-08 16:22:20.393921','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(13,'message-fetched','reports','{"id":"0111286c-3356-5bb1-afb5-8777f360924c","time":"2027-01-08T16:22:20.394457Z","message_id":"cc242eae-615a-5624-bdf4-5d8181fe572f","inbox":"reports","received_at":"2026-01-05T09:10:00Z","fingerprint":"15bac29836b9137df298bbac0d36a4bc04704de2fd075970629d25cc1ac43606","original":"2026-01/cc242eae-615a-5624-bdf4-5d8181fe572f.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"sales-20260104.csv","size":19,"sha256":"f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3"}]}','2027-01-08 16:22:20.394457','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(14,'message-fetched','reports','{"id":"0ac60000-f334-56b5-8172-51bcfc811e97","time":"2027-01-08T16:22:20.394994Z","message_id":"5735bcd9-d194-56d4-a099-f0ee6cc5b6aa","inbox":"reports","received_at":"2026-01-05T09:11:00Z","fingerprint":"ec849218687c84143b62e89bb68511e9b743a2b577642f16778d701caac8fa9e","original":"2026-01/5735bcd9-d194-56d4-a099-f0ee6cc5b6aa.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"sales-20260105.csv","size":19,"sha256":"b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f"}]}','2027-01-08 16:22:20.394994','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(15,'message-fetched','reports','{"id":"a567d2d4-109f-57bd-b47f-23e16a274801","time":"2027-01-08T16:22:20.395537Z","message_id":"aca77e87-7aee-5609-a25e-29728c5c27e2","inbox":"reports","received_at":"2026-01-05T09:12:00Z","fingerprint":"2b6b6805127204d0af4077c292328305479e02cbd1889e1b89732dd1233c83df","original":"2026-01/aca77e87-7aee-5609-a25e-29728c5c27e2.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"sales-20260105-corrected.csv","size":19,"sha256":"4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134"}]}','2027-01-08 16:22:20.395537','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(16,'message-fetched','reports','{"id":"d243c46e-cfb9-550a-a3f1-62edaa1e5e8e","time":"2027-01-08T16:22:20.396113Z","message_id":"137de4ef-1ac9-55f3-aa21-c7a6eecb884e","inbox":"reports","received_at":"2026-01-05T09:13:00Z","fingerprint":"772d002bec37c0fb6075aecb80205aafa0310b018699bcbebd6000dbce330d5c","original":"2026-01/137de4ef-1ac9-55f3-aa21-c7a6eecb884e.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"types-20260105.csv","size":122,"sha256":"0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc"}]}','2027-01-08 16:22:20.396113','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(17,'message-fetched','reports','{"id":"226ba463-3d47-5197-ab06-dbcf118cdf32","time":"2027-01-08T16:22:20.396631Z","message_id":"2c068de7-c6cf-5411-817b-60f5b7ceb876","inbox":"reports","received_at":"2026-01-05T09:14:00Z","fingerprint":"c2d8d3b73ce1ff8ca41e761d5e8bed52d93c49ae2edb5a2f60a1da70d27219fd","original":"2026-01/2c068de7-c6cf-5411-817b-60f5b7ceb876.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"unmatched.csv","size":17,"sha256":"58ed46a7e103b30bb3ce1a2a9348db2bdab74db480d7f90d81ff73be106db1db"}]}','2027-01-08 16:22:20.396631','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(18,'message-fetched','reports','{"id":"1f3aba4b-0800-54f6-82de-f72ffc72346f","time":"2027-01-08T16:22:20.397179Z","message_id":"3c63ec76-1344-50c5-942b-29d967fd6c89","inbox":"reports","received_at":"2090-01-01T00:00:00Z","fingerprint":"22a42977b7cba14b13cbd1b9415a429a064df12a7e0283d12346c1dd5885c325","original":"2090-01/3c63ec76-1344-50c5-942b-29d967fd6c89.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"rates-future.csv","size":17,"sha256":"70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7"}]}','2027-01-08 16:22:20.397179','2027-01-08 16:22:20.489899',15);
INSERT INTO "mailtable_outbox" VALUES(19,'feed-matched','orders','{"id":"49d4365b-5e8d-5a77-aa86-82a4050c0e8e","time":"2027-01-08T16:22:20.477566Z","feed":"orders","message_id":"ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a","files":[{"part":1,"filename":"orders-first.csv","size":21,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(20,'feed-matched','orders','{"id":"b934f71a-bdf2-5b5a-948b-1e74dc581788","time":"2027-01-08T16:22:20.477566Z","feed":"orders","message_id":"393620d6-f916-569e-b383-077439925e58","files":[{"part":1,"filename":"orders-duplicate.csv","size":21,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(21,'feed-matched','orders','{"id":"0be5ee79-2bbc-53fb-933c-87b110a2f74a","time":"2027-01-08T16:22:20.477566Z","feed":"orders","message_id":"2926ac16-9cbe-57e2-b6a6-d92454d16c21","files":[{"part":1,"filename":"orders-undone.csv","size":17,"sha256":"a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(22,'feed-matched','orders','{"id":"9c990811-fe80-5c5d-a1ac-6657d680f6d9","time":"2027-01-08T16:22:20.477566Z","feed":"orders","message_id":"465d416f-35e2-5bdf-8360-77c40186a745","files":[{"part":1,"filename":"orders-dismissed.csv","size":20,"sha256":"6408c4f3c4587fd0f884f44e628e2554e3a4e5f081b411704fc9107313c3856f"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(23,'feed-matched','orders','{"id":"3bc72fdf-9216-5363-abbc-804e644194e5","time":"2027-01-08T16:22:20.477566Z","feed":"orders","message_id":"9eb33c5d-27e0-5a4e-ad57-7eb576d90795","files":[{"part":1,"filename":"orders-learned.csv","size":30,"sha256":"65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(24,'feed-matched','prices','{"id":"012e9a08-6ab9-51c8-9259-16dea1668832","time":"2027-01-08T16:22:20.477566Z","feed":"prices","message_id":"08cde109-d5e8-58e4-b2c4-c1a9e15504b1","files":[{"part":1,"filename":"prices-first.csv","size":23,"sha256":"ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(25,'feed-matched','prices','{"id":"4f63524a-c146-572a-9ddd-9d9508a91512","time":"2027-01-08T16:22:20.477566Z","feed":"prices","message_id":"37e1802a-9c42-5d28-9f8a-329b685522b8","files":[{"part":1,"filename":"prices-second.csv","size":18,"sha256":"7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(26,'feed-matched','prices','{"id":"12d070d0-e073-5ec0-b076-a1d4cc69391f","time":"2027-01-08T16:22:20.477566Z","feed":"prices","message_id":"c4b46d1f-a8a1-5a45-a6e6-c58805b700c2","files":[{"part":1,"filename":"prices-held.csv","size":27,"sha256":"7c728df6ba5fcd100e67c2823af9b8a4cb9f22aba4ef2ae37d77ca6b6274ab04"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(27,'feed-matched','stock','{"id":"fa329235-478d-50d1-a674-67f588b72fdb","time":"2027-01-08T16:22:20.477566Z","feed":"stock","message_id":"656cce5d-9dc3-50b7-9909-12feab495bd9","files":[{"part":1,"filename":"stock-first.csv","size":21,"sha256":"08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(28,'feed-matched','stock','{"id":"c8c296db-5e03-557f-9504-e77cb949ba6c","time":"2027-01-08T16:22:20.477566Z","feed":"stock","message_id":"c1b60e31-2b10-509e-a901-02665d5b40c8","files":[{"part":1,"filename":"stock-second.csv","size":21,"sha256":"e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(29,'feed-matched','sales','{"id":"ea328704-4f93-5ea6-a820-7aeedcb88d22","time":"2027-01-08T16:22:20.477566Z","feed":"sales","message_id":"cc242eae-615a-5624-bdf4-5d8181fe572f","files":[{"part":1,"filename":"sales-20260104.csv","size":19,"sha256":"f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(30,'feed-matched','sales','{"id":"0db56706-21f2-51bd-abad-07ea4ae291bd","time":"2027-01-08T16:22:20.477566Z","feed":"sales","message_id":"5735bcd9-d194-56d4-a099-f0ee6cc5b6aa","files":[{"part":1,"filename":"sales-20260105.csv","size":19,"sha256":"b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(31,'feed-matched','sales','{"id":"38926bff-3ddd-58c6-99a7-90442a07e8c0","time":"2027-01-08T16:22:20.477566Z","feed":"sales","message_id":"aca77e87-7aee-5609-a25e-29728c5c27e2","files":[{"part":1,"filename":"sales-20260105-corrected.csv","size":19,"sha256":"4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(32,'feed-matched','types','{"id":"3219221e-0686-5968-b39c-b95c877d59ec","time":"2027-01-08T16:22:20.477566Z","feed":"types","message_id":"137de4ef-1ac9-55f3-aa21-c7a6eecb884e","files":[{"part":1,"filename":"types-20260105.csv","size":122,"sha256":"0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(33,'message-unmatched','reports','{"id":"1837a082-82a6-5e99-9a46-5365c98f61a2","time":"2027-01-08T16:22:20.477566Z","message_id":"2c068de7-c6cf-5411-817b-60f5b7ceb876","inbox":"reports"}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(34,'feed-matched','rates','{"id":"967f4921-ea18-5425-8b32-1153956782ec","time":"2027-01-08T16:22:20.477566Z","feed":"rates","message_id":"3c63ec76-1344-50c5-942b-29d967fd6c89","files":[{"part":1,"filename":"rates-future.csv","size":17,"sha256":"70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7"}]}','2027-01-08 16:22:20.477566','2027-01-08 16:22:20.536912',15);
INSERT INTO "mailtable_outbox" VALUES(35,'delivery-loaded','stock','{"id":"a6983594-8f62-578c-99d6-71354bce75f3","time":"2027-01-08T16:22:21.310286Z","delivery_id":"89f9677f-3b4d-53bd-919c-7e82b20f36f1","message_id":"656cce5d-9dc3-50b7-9909-12feab495bd9","feed":"stock","destination":"warehouse","table_schema":null,"table":"stock","mode":"replace","rows":2,"sha256":"08837eec8b91f7de54e0273d1a91484a6dfe83cc54d791a863097a906aee5991","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:08:00Z"}','2027-01-08 16:22:21.310286','2027-01-08 16:22:21.379829',15);
INSERT INTO "mailtable_outbox" VALUES(36,'delivery-loaded','stock','{"id":"51221b56-0bc1-5b8a-9598-2869ca13e748","time":"2027-01-08T16:22:21.310286Z","delivery_id":"09be4e29-9647-5ad3-82d5-0ee8de521813","message_id":"c1b60e31-2b10-509e-a901-02665d5b40c8","feed":"stock","destination":"warehouse","table_schema":null,"table":"stock","mode":"replace","rows":2,"sha256":"e3241699cc2eb7308bd9f9637e2f1fb75647456da7029d62072cea41ab80533e","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:09:00Z"}','2027-01-08 16:22:21.310286','2027-01-08 16:22:21.379829',15);
INSERT INTO "mailtable_outbox" VALUES(37,'delivery-loaded','prices','{"id":"c6576bcb-62f0-5fc0-906a-ae9e9d2e380c","time":"2027-01-08T16:22:21.394431Z","delivery_id":"40de532f-970d-5c89-af82-0dee7eb9f7a9","message_id":"08cde109-d5e8-58e4-b2c4-c1a9e15504b1","feed":"prices","destination":"warehouse","table_schema":null,"table":"prices","mode":"upsert","rows":2,"sha256":"ad22338086321a3a8d9a40f94bf717328552c1f3359cda639ff8b0bb83d1b711","id_column":"_delivery_id","key_columns":["sku"],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:05:00Z"}','2027-01-08 16:22:21.394431','2027-01-08 16:22:21.447777',15);
INSERT INTO "mailtable_outbox" VALUES(38,'delivery-loaded','prices','{"id":"d74c297c-4126-5039-b015-31429600376a","time":"2027-01-08T16:22:21.394431Z","delivery_id":"9129d5ba-3a6a-5a9c-ba16-25369f537aac","message_id":"37e1802a-9c42-5d28-9f8a-329b685522b8","feed":"prices","destination":"warehouse","table_schema":null,"table":"prices","mode":"upsert","rows":1,"sha256":"7da88fcef0ed07d5a83897944af6867997969a6172917b0cf540fb74fbb6835e","id_column":"_delivery_id","key_columns":["sku"],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:06:00Z"}','2027-01-08 16:22:21.394431','2027-01-08 16:22:21.447777',15);
INSERT INTO "mailtable_outbox" VALUES(39,'delivery-held','prices','{"id":"a276e42a-10c4-5dcb-b3bd-6e943880ed32","time":"2027-01-08T16:22:21.394431Z","delivery_id":"3fe4bbce-95c8-5119-9241-a9628039ea64","message_id":"c4b46d1f-a8a1-5a45-a6e6-c58805b700c2","feed":"prices","code":"new_column","row":null,"column":null}','2027-01-08 16:22:21.394431','2027-01-08 16:22:21.447777',15);
INSERT INTO "mailtable_outbox" VALUES(40,'delivery-loaded','sales','{"id":"86022ff7-38f6-5bcc-8981-76c92c695ea1","time":"2027-01-08T16:22:21.448687Z","delivery_id":"a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0","message_id":"cc242eae-615a-5624-bdf4-5d8181fe572f","feed":"sales","destination":"warehouse","table_schema":null,"table":"sales","mode":"replace_period","rows":1,"sha256":"f7cdc5a26e338dfe431572f417ffe9afa89f7f88d216b4dd918c37299d0c0ef3","id_column":"_delivery_id","key_columns":[],"period_column":"report_date","rejected_rows":0,"received_at":"2026-01-05T09:10:00Z"}','2027-01-08 16:22:21.448687','2027-01-08 16:22:21.477078',15);
INSERT INTO "mailtable_outbox" VALUES(41,'delivery-loaded','sales','{"id":"4a92edb9-c5af-5699-b769-4db494ea3796","time":"2027-01-08T16:22:21.448687Z","delivery_id":"3fc9883e-4ea9-5950-ac75-ab7a7bd997e7","message_id":"5735bcd9-d194-56d4-a099-f0ee6cc5b6aa","feed":"sales","destination":"warehouse","table_schema":null,"table":"sales","mode":"replace_period","rows":1,"sha256":"b12f31f7d615aaa0aba0eaccaddc7fc7e708f7a69070f1396728f24689e4d93f","id_column":"_delivery_id","key_columns":[],"period_column":"report_date","rejected_rows":0,"received_at":"2026-01-05T09:11:00Z"}','2027-01-08 16:22:21.448687','2027-01-08 16:22:21.477078',15);
INSERT INTO "mailtable_outbox" VALUES(42,'delivery-loaded','sales','{"id":"6f41856a-ae21-5967-b365-78b671633b5d","time":"2027-01-08T16:22:21.448687Z","delivery_id":"a6c89347-62e2-5c9b-be6c-e901e2b7e705","message_id":"aca77e87-7aee-5609-a25e-29728c5c27e2","feed":"sales","destination":"warehouse","table_schema":null,"table":"sales","mode":"replace_period","rows":1,"sha256":"4ffa7ebe36b4182817bb8c1379f88766aa7b7c62b64542e76f679f58b8b94134","id_column":"_delivery_id","key_columns":[],"period_column":"report_date","rejected_rows":0,"received_at":"2026-01-05T09:12:00Z"}','2027-01-08 16:22:21.448687','2027-01-08 16:22:21.477078',15);
INSERT INTO "mailtable_outbox" VALUES(43,'delivery-loaded','types','{"id":"0a0bade8-7240-53e9-8f7d-e3e5df695908","time":"2027-01-08T16:22:21.577464Z","delivery_id":"aab3492f-51c7-55f4-ad91-2a6878411c08","message_id":"137de4ef-1ac9-55f3-aa21-c7a6eecb884e","feed":"types","destination":"warehouse","table_schema":null,"table":"types","mode":"append","rows":1,"sha256":"0312ae14fd1387529f80d1bb0a628c898cf04cb0f3fa96067fc246256dd852bc","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:13:00Z"}','2027-01-08 16:22:21.577464','2027-01-08 16:22:21.635230',15);
INSERT INTO "mailtable_outbox" VALUES(44,'delivery-loaded','rates','{"id":"846523c4-91a0-559c-a518-3f0d194cd706","time":"2027-01-08T16:22:21.600439Z","delivery_id":"fd892c76-771f-5aab-8213-65ad06aa4bcf","message_id":"3c63ec76-1344-50c5-942b-29d967fd6c89","feed":"rates","destination":"warehouse","table_schema":null,"table":"rates","mode":"replace","rows":1,"sha256":"70570c856cfbc00cbb268e905a3285041dee787aea3be5326277bf8817abd6e7","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2090-01-01T00:00:00Z"}','2027-01-08 16:22:21.600439','2027-01-08 16:22:21.647036',15);
INSERT INTO "mailtable_outbox" VALUES(45,'delivery-loaded','orders','{"id":"8ac7fb38-0bdb-55e3-b29b-987ddcba00c2","time":"2027-01-08T16:22:21.645446Z","delivery_id":"b9199b90-49bb-578c-83bd-cbe791e77004","message_id":"ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a","feed":"orders","destination":"warehouse","table_schema":null,"table":"orders","mode":"append","rows":2,"sha256":"536632b95f83c1847459ed3797980323a239e4744797e472e79d5c624ba8f6a9","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:00:00Z"}','2027-01-08 16:22:21.645446','2027-01-08 16:22:21.671386',15);
INSERT INTO "mailtable_outbox" VALUES(46,'delivery-loaded','orders','{"id":"726b2c81-5b96-50dd-8160-08ba621b28f3","time":"2027-01-08T16:22:21.645446Z","delivery_id":"3d79e290-c2d0-575c-b85a-7261269cbf46","message_id":"2926ac16-9cbe-57e2-b6a6-d92454d16c21","feed":"orders","destination":"warehouse","table_schema":null,"table":"orders","mode":"append","rows":1,"sha256":"a532dbed7c605a3608aaa95d4edb440e3b45980704efebca92ef9f740c5ecca9","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:02:00Z"}','2027-01-08 16:22:21.645446','2027-01-08 16:22:21.671386',15);
INSERT INTO "mailtable_outbox" VALUES(47,'delivery-held','orders','{"id":"341aae58-3998-5716-a47d-416b9e61df12","time":"2027-01-08T16:22:21.645446Z","delivery_id":"1467b68f-1a00-505c-9d99-b864aa2968ba","message_id":"465d416f-35e2-5bdf-8360-77c40186a745","feed":"orders","code":"bad_value","row":2,"column":"quantity"}','2027-01-08 16:22:21.645446','2027-01-08 16:22:21.671386',15);
INSERT INTO "mailtable_outbox" VALUES(48,'delivery-loaded','orders','{"id":"ba04a028-04f2-57f6-9530-92ed94a12982","time":"2027-01-08T16:22:21.645446Z","delivery_id":"09d22abb-14b8-5802-a621-3bbc5e9f0d40","message_id":"9eb33c5d-27e0-5a4e-ad57-7eb576d90795","feed":"orders","destination":"warehouse","table_schema":null,"table":"orders","mode":"append","rows":1,"sha256":"65b5405d5a709efac6d6adcc9917406e1db90b4ff5abbfdd78ff3c4275bce26f","id_column":"_delivery_id","key_columns":[],"period_column":null,"rejected_rows":0,"received_at":"2026-01-05T09:04:00Z"}','2027-01-08 16:22:21.645446','2027-01-08 16:22:21.671386',15);
INSERT INTO "mailtable_outbox" VALUES(49,'feed-overdue','overdue','{"id":"a71115ca-4064-5526-b116-5d30aa3cd16c","time":"2027-01-08T16:22:21.677781Z","breach_id":"40e5d2de-07cd-4de0-992c-c504a83882f7","feed":"overdue","deadline":"2027-01-08T16:22:19.504283Z","last_received_at":null,"cause":"unmatched","detail":"Mail from reports@acme.example with the subject \"Résumé unmatched.csv\" arrived Mon 2026-01-05 09:14 UTC. It did not match the feed''s filename rule."}','2027-01-08 16:22:21.677781','2027-01-08 16:22:21.751704',15);
INSERT INTO "mailtable_outbox" VALUES(50,'delivery-withdrawn','orders','{"id":"d8b9ca44-cb09-57ab-9088-6884c08f3878","time":"2027-01-08T16:22:22.453444Z","delivery_id":"3d79e290-c2d0-575c-b85a-7261269cbf46","message_id":"2926ac16-9cbe-57e2-b6a6-d92454d16c21","feed":"orders","rows_removed":1}','2027-01-08 16:22:22.453444','2027-01-08 16:22:22.464915',4);
INSERT INTO "mailtable_outbox" VALUES(51,'delivery-withdrawn','orders','{"id":"1933c447-9533-5abc-ae05-b39bb6e4d59d","time":"2027-01-08T16:22:22.803854Z","delivery_id":"1467b68f-1a00-505c-9d99-b864aa2968ba","message_id":"465d416f-35e2-5bdf-8360-77c40186a745","feed":"orders","rows_removed":0}','2027-01-08 16:22:22.803854','2027-01-08 16:22:22.827845',4);
INSERT INTO "mailtable_outbox" VALUES(52,'message-fetched','reports','{"id":"61d6f890-d3c7-5626-a058-4b46761489e1","time":"2027-01-08T16:22:24.293345Z","message_id":"00c2ac4b-34fe-5791-88a8-ff7723ed60e4","inbox":"reports","received_at":"2027-01-08T16:22:23Z","fingerprint":"da2c739550c4d6b8cad593da7940339133d34cbd31c5ec7345103baa9bd300fe","original":"2027-01/00c2ac4b-34fe-5791-88a8-ff7723ed60e4.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"rates-superseded.csv","size":17,"sha256":"282b1b3ebb29511ea84a4d946a0ecbb396d71daec0bc654e7459db7a38f1ad98"}]}','2027-01-08 16:22:24.293345','2027-01-08 16:22:24.350891',15);
INSERT INTO "mailtable_outbox" VALUES(53,'message-fetched','reports','{"id":"672ac223-bd58-5806-87f1-01d3992b5a3a","time":"2027-01-08T16:22:24.297535Z","message_id":"18ada723-0f8e-5c4a-94fb-9402b872e229","inbox":"reports","received_at":"2026-01-05T08:00:00Z","fingerprint":"b6f41077d231f97e7d551765df274f507e8ccae5a804a752ce327f86545f64a0","original":"2026-01/18ada723-0f8e-5c4a-94fb-9402b872e229.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"stock-backdated.csv","size":21,"sha256":"7c48e2e24eaf167db54f9c55384856ac894bccc941bd2b58b321ef37e9c0f07f"}]}','2027-01-08 16:22:24.297535','2027-01-08 16:22:24.350891',15);
INSERT INTO "mailtable_outbox" VALUES(54,'feed-matched','stock','{"id":"509e97f3-2407-5c82-a554-ca225c79de02","time":"2027-01-08T16:22:24.343511Z","feed":"stock","message_id":"18ada723-0f8e-5c4a-94fb-9402b872e229","files":[{"part":1,"filename":"stock-backdated.csv","size":21,"sha256":"7c48e2e24eaf167db54f9c55384856ac894bccc941bd2b58b321ef37e9c0f07f"}]}','2027-01-08 16:22:24.343511','2027-01-08 16:22:24.386155',15);
INSERT INTO "mailtable_outbox" VALUES(55,'feed-matched','rates','{"id":"56bfc91f-d0a1-5a19-8b76-877829f1ae65","time":"2027-01-08T16:22:24.343511Z","feed":"rates","message_id":"00c2ac4b-34fe-5791-88a8-ff7723ed60e4","files":[{"part":1,"filename":"rates-superseded.csv","size":17,"sha256":"282b1b3ebb29511ea84a4d946a0ecbb396d71daec0bc654e7459db7a38f1ad98"}]}','2027-01-08 16:22:24.343511','2027-01-08 16:22:24.386155',15);
INSERT INTO "mailtable_outbox" VALUES(56,'message-fetched','reports','{"id":"37433282-8214-5db1-94ca-f251709b7839","time":"2027-01-08T16:22:25.613621Z","message_id":"9343ad40-cc9b-5097-aca5-4c7cbce3124d","inbox":"reports","received_at":"2026-01-05T10:00:00Z","fingerprint":"b991b437f8c0a57d25507f890a4c79925efaacbc86b4bbc3562996f09f294f92","original":"2026-01/9343ad40-cc9b-5097-aca5-4c7cbce3124d.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"orders-routed.csv","size":30,"sha256":"590aaba141e298aeae2e56c9773e3146ecc38a1e1f9e43a3d1be33f30e2b4103"}]}','2027-01-08 16:22:25.613621','2027-01-08 16:22:25.668089',3);
INSERT INTO "mailtable_outbox" VALUES(57,'feed-matched','orders','{"id":"2e9a929c-cbb8-51da-8a9b-44917f0ab560","time":"2027-01-08T16:22:25.660416Z","feed":"orders","message_id":"9343ad40-cc9b-5097-aca5-4c7cbce3124d","files":[{"part":1,"filename":"orders-routed.csv","size":30,"sha256":"590aaba141e298aeae2e56c9773e3146ecc38a1e1f9e43a3d1be33f30e2b4103"}]}','2027-01-08 16:22:25.660416',NULL,0);
INSERT INTO "mailtable_outbox" VALUES(58,'message-fetched','reports','{"id":"6c5de997-54e2-5d66-92ac-dcbe47b292b7","time":"2027-01-08T16:22:26.105821Z","message_id":"47c5ae1e-a9a1-5927-8d02-1cbcab46360b","inbox":"reports","received_at":"2026-01-05T11:00:00Z","fingerprint":"4decd295dbb98ff4bb3a4b30f9b40def8f1454adac6498f967d3746ab01add54","original":"2026-01/47c5ae1e-a9a1-5927-8d02-1cbcab46360b.eml","attachments":[{"part":0,"filename":"logo.png","size":8,"sha256":"4c4b6a3be1314ab86138bef4314dde022e600960d8689a2c8f8631802d20dab6"},{"part":1,"filename":"prices-collected.csv","size":18,"sha256":"adca7fde23eacb3c5bbe71a9d9c07be0b73d52552b29de587cb506e9cd1f7fc5"}]}','2027-01-08 16:22:26.105821',NULL,0);
CREATE TABLE mailtable_passes (
	hash TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	user_name TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY (hash)
);
CREATE TABLE mailtable_polls (
	id INTEGER NOT NULL, 
	inbox TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME NOT NULL, 
	messages INTEGER NOT NULL, 
	failure TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "mailtable_polls" VALUES(1,'reports','once','2027-01-08 16:22:20.316829','2027-01-08 16:22:20.452539',16,NULL);
INSERT INTO "mailtable_polls" VALUES(2,'reports','once','2027-01-08 16:22:24.235478','2027-01-08 16:22:24.329036',2,NULL);
INSERT INTO "mailtable_polls" VALUES(3,'reports','once','2027-01-08 16:22:25.556987','2027-01-08 16:22:25.647083',1,NULL);
INSERT INTO "mailtable_polls" VALUES(4,'reports','once','2027-01-08 16:22:26.054399','2027-01-08 16:22:26.138512',1,NULL);
CREATE TABLE mailtable_rejected_rows (
	delivery_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	sheet TEXT NOT NULL, 
	"row" BIGINT NOT NULL, 
	"column" TEXT, 
	value TEXT, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (delivery_id, position)
);
INSERT INTO "mailtable_rejected_rows" VALUES('1467b68f-1a00-505c-9d99-b864aa2968ba',0,'',2,'quantity','many','is not a valid integer. Ask for a corrected file, or add it to null_words.');
CREATE TABLE mailtable_requests (
	id TEXT NOT NULL, 
	service TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	arguments JSON NOT NULL, 
	expires_at DATETIME NOT NULL, 
	claimed_at DATETIME, 
	reply JSON, 
	PRIMARY KEY (id)
);
CREATE TABLE mailtable_routings (
	message_id TEXT NOT NULL, 
	feeds JSON NOT NULL, 
	parts JSON NOT NULL, 
	unmatched_at DATETIME, 
	routed_at DATETIME NOT NULL, 
	PRIMARY KEY (message_id)
);
INSERT INTO "mailtable_routings" VALUES('ddfdd7cf-3ce9-5f1a-b296-fedf4b32f37a','["orders"]','{"orders": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('393620d6-f916-569e-b383-077439925e58','["orders"]','{"orders": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('2926ac16-9cbe-57e2-b6a6-d92454d16c21','["orders"]','{"orders": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('465d416f-35e2-5bdf-8360-77c40186a745','["orders"]','{"orders": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('9eb33c5d-27e0-5a4e-ad57-7eb576d90795','["orders"]','{"orders": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('08cde109-d5e8-58e4-b2c4-c1a9e15504b1','["prices"]','{"prices": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('37e1802a-9c42-5d28-9f8a-329b685522b8','["prices"]','{"prices": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('c4b46d1f-a8a1-5a45-a6e6-c58805b700c2','["prices"]','{"prices": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('656cce5d-9dc3-50b7-9909-12feab495bd9','["stock"]','{"stock": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('c1b60e31-2b10-509e-a901-02665d5b40c8','["stock"]','{"stock": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('cc242eae-615a-5624-bdf4-5d8181fe572f','["sales"]','{"sales": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('5735bcd9-d194-56d4-a099-f0ee6cc5b6aa','["sales"]','{"sales": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('aca77e87-7aee-5609-a25e-29728c5c27e2','["sales"]','{"sales": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('137de4ef-1ac9-55f3-aa21-c7a6eecb884e','["types"]','{"types": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('2c068de7-c6cf-5411-817b-60f5b7ceb876','[]','{}','2026-01-05 09:14:00.000000','2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('3c63ec76-1344-50c5-942b-29d967fd6c89','["rates"]','{"rates": [1]}',NULL,'2027-01-08 16:22:20.477566');
INSERT INTO "mailtable_routings" VALUES('18ada723-0f8e-5c4a-94fb-9402b872e229','["stock"]','{"stock": [1]}',NULL,'2027-01-08 16:22:24.343511');
INSERT INTO "mailtable_routings" VALUES('00c2ac4b-34fe-5791-88a8-ff7723ed60e4','["rates"]','{"rates": [1]}',NULL,'2027-01-08 16:22:24.343511');
INSERT INTO "mailtable_routings" VALUES('9343ad40-cc9b-5097-aca5-4c7cbce3124d','["orders"]','{"orders": [1]}',NULL,'2027-01-08 16:22:25.660416');
CREATE TABLE mailtable_sign_in_attempts (
	id INTEGER NOT NULL, 
	name_hash TEXT NOT NULL, 
	address TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE mailtable_signing_secrets (
	id INTEGER NOT NULL, 
	sealed_secret TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE mailtable_sla_turns (
	id INTEGER NOT NULL, 
	checked_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "mailtable_sla_turns" VALUES(1,'2027-01-08 16:22:25.108840');
CREATE TABLE mailtable_tokens (
	name TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	created_by TEXT, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, 
	last_used_at DATETIME, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
INSERT INTO "mailtable_tokens" VALUES('reporting','2a86fbaba0ed16368f160a7a1a94fe0f763f1e56c937547cd834079fe2d123b5','viewer',NULL,'2027-01-08 16:22:19.876255',NULL,NULL);
CREATE TABLE mailtable_users (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	password_hash TEXT, 
	oidc_subject TEXT, 
	created_at DATETIME NOT NULL, 
	last_sign_in_at DATETIME, 
	PRIMARY KEY (name), 
	UNIQUE (oidc_subject)
);
INSERT INTO "mailtable_users" VALUES('operator','viewer','$argon2id$v=19$m=65536,t=3,p=4$6RoHQjpkdmRm6LdNYFkSUw$+O8MzcGvyf3PtaipD9kO3Yt2BUsgu5z+l4PRv2lBELo',NULL,'2027-01-08 16:22:19.572336',NULL);
CREATE TABLE mailtable_version (
	version_num VARCHAR(32) NOT NULL, 
	PRIMARY KEY (version_num)
);
INSERT INTO "mailtable_version" VALUES('0001');
CREATE INDEX mailtable_polls_inbox_id ON mailtable_polls (inbox, id);
CREATE INDEX mailtable_messages_failed ON mailtable_messages (inbox, uid_validity, uid) WHERE failed;
CREATE INDEX mailtable_messages_inbox_received_at_uid ON mailtable_messages (inbox, received_at, uid);
CREATE INDEX mailtable_messages_quota ON mailtable_messages (inbox, quota_bytes) WHERE quota_bytes IS NOT NULL;
CREATE INDEX mailtable_messages_sender_received_at_uid ON mailtable_messages (sender, received_at, uid);
CREATE INDEX mailtable_messages_inbox_problem ON mailtable_messages (inbox, received_at, uid) WHERE problem IS NOT NULL;
CREATE INDEX mailtable_messages_collected_at ON mailtable_messages (collected_at);
CREATE INDEX mailtable_messages_header_hash ON mailtable_messages (header_hash);
CREATE INDEX mailtable_messages_problem ON mailtable_messages (received_at, uid) WHERE problem IS NOT NULL;
CREATE INDEX mailtable_messages_received_at_uid ON mailtable_messages (received_at, uid);
CREATE INDEX mailtable_passes_user_name ON mailtable_passes (user_name);
CREATE INDEX mailtable_sign_in_attempts_address ON mailtable_sign_in_attempts (address);
CREATE INDEX mailtable_sign_in_attempts_at ON mailtable_sign_in_attempts (at);
CREATE INDEX mailtable_sign_in_attempts_name_hash ON mailtable_sign_in_attempts (name_hash);
CREATE INDEX mailtable_audit_log_target_id ON mailtable_audit_log (target, id);
CREATE INDEX mailtable_deliveries_fingerprint ON mailtable_deliveries (fingerprint);
CREATE INDEX mailtable_deliveries_message_id ON mailtable_deliveries (message_id);
CREATE INDEX mailtable_deliveries_feed_status_received_at ON mailtable_deliveries (feed, status, received_at);
CREATE INDEX mailtable_deliveries_received_at_id ON mailtable_deliveries (received_at, id);
CREATE INDEX mailtable_deliveries_status_received_at ON mailtable_deliveries (status, received_at);
CREATE INDEX mailtable_deliveries_queue ON mailtable_deliveries (status, destination, table_name, received_at);
CREATE INDEX mailtable_deliveries_feed_received_at ON mailtable_deliveries (feed, received_at);
CREATE INDEX mailtable_routings_unmatched_at ON mailtable_routings (unmatched_at);
CREATE INDEX mailtable_near_misses_feed_received_at ON mailtable_near_misses (feed, received_at);
CREATE INDEX mailtable_outbox_unsent ON mailtable_outbox (id) WHERE sent_at IS NULL;
CREATE INDEX mailtable_dead_letters_parked_at ON mailtable_dead_letters (parked_at);
CREATE INDEX mailtable_clocks_check_at ON mailtable_clocks (check_at);
CREATE INDEX mailtable_breaches_feed_opened_at ON mailtable_breaches (feed, opened_at);
CREATE UNIQUE INDEX mailtable_breaches_open ON mailtable_breaches (feed) WHERE closed_at IS NULL;
CREATE INDEX mailtable_breaches_opened_at ON mailtable_breaches (opened_at);
CREATE INDEX mailtable_held_files_tell_at ON mailtable_held_files (tell_at);
CREATE INDEX mailtable_notifications_thread ON mailtable_notifications (thread);
CREATE INDEX mailtable_notifications_feed_number ON mailtable_notifications (feed, number);
CREATE INDEX mailtable_notifications_target_hash_type_created_at ON mailtable_notifications (target_hash, type, created_at);
CREATE INDEX mailtable_notifications_next_attempt_at ON mailtable_notifications (next_attempt_at);
COMMIT;
