CREATE TABLE `_mailtable_ledger` (
  `ledger_key` char(36) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `incarnation` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `table_name` varchar(255) DEFAULT NULL,
  `delivery_id` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `message_key` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `part` bigint(20) DEFAULT NULL,
  `piece` longtext DEFAULT NULL,
  `content_key` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `scope_key` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `period_key` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `feed` varchar(255) DEFAULT NULL,
  `mode` varchar(255) DEFAULT NULL,
  `status` varchar(255) DEFAULT NULL,
  `replaced_by` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `row_count` bigint(20) DEFAULT NULL,
  `uid` bigint(20) DEFAULT NULL,
  `received_at` datetime(6) DEFAULT NULL,
  `loaded_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`ledger_key`),
  KEY `message_key` (`message_key`),
  KEY `content_key` (`content_key`),
  KEY `period_key` (`period_key`),
  KEY `incarnation` (`incarnation`,`received_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `_mailtable_ledger` VALUES ('1a0bc527-3419-5622-862d-bcb959d9d1df','304cc9ab-ba8c-46ea-a71a-01e259c2ad13','stock','09be4e29-9647-5ad3-82d5-0ee8de521813','97461d46-01a0-5a98-bf88-c06116f0e3ab',1,'','31440020-7a50-5615-9787-a6a8b11dae3f','b88ca8b9-61f4-5c3b-92f3-569f239307a2',NULL,'stock','replace','loaded',NULL,2,10,'2026-01-05 09:09:00.000000','2027-01-08 16:22:41.920478');
INSERT INTO `_mailtable_ledger` VALUES ('21c9a6c8-1e94-546d-861f-37fc292f9d91','c067678b-b1c0-466d-b087-923379f890dc','sales','a6c89347-62e2-5c9b-be6c-e901e2b7e705','4d36572d-7370-5471-bac7-353ca117887a',1,'','9e6d8121-e928-556f-a9dd-8927a98ca995','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb','7687a60a-608b-55a5-8c76-7c00a32f9e82','sales','replace_period','loaded',NULL,1,13,'2026-01-05 09:12:00.000000','2027-01-08 16:22:41.854159');
INSERT INTO `_mailtable_ledger` VALUES ('272ff6ac-4196-51b6-9b94-28add929f22a','304cc9ab-ba8c-46ea-a71a-01e259c2ad13','stock','89f9677f-3b4d-53bd-919c-7e82b20f36f1','61c6decf-1b4e-5fc3-b8df-3ff898b38105',1,'','5ba1f423-a665-5086-906a-fae6659cb625','b88ca8b9-61f4-5c3b-92f3-569f239307a2',NULL,'stock','replace','loaded',NULL,2,9,'2026-01-05 09:08:00.000000','2027-01-08 16:22:41.920478');
INSERT INTO `_mailtable_ledger` VALUES ('51093889-3b5c-512b-b010-2e6697848c47','c067678b-b1c0-466d-b087-923379f890dc','sales','a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0','6689a792-9e28-56d5-9de3-f92d10dba123',1,'','92857b20-b29c-56b1-9e7e-0d8257977029','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb','30a9b72c-1979-530d-830a-c61f6506ca22','sales','replace_period','loaded',NULL,1,11,'2026-01-05 09:10:00.000000','2027-01-08 16:22:41.854159');
INSERT INTO `_mailtable_ledger` VALUES ('61cf9851-779a-5580-9b36-c1078790faf6','dfd1578b-f40f-4fbf-85be-9dd829408fa4','orders','3d79e290-c2d0-575c-b85a-7261269cbf46','8218d743-d647-56c5-93c4-da3bcdd6f2c5',1,'','1f6dc296-77ba-59ef-8859-0f80bf9b0fcd','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'orders','append','withdrawn',NULL,1,3,'2026-01-05 09:02:00.000000','2027-01-08 16:22:41.995047');
INSERT INTO `_mailtable_ledger` VALUES ('68e85c80-239b-5b40-be63-94812be1f8ee','0f56fd7d-324b-4395-94cf-9461e0445364','types','aab3492f-51c7-55f4-ad91-2a6878411c08','842c3473-0308-54ef-af41-9d84e507d589',1,'','e3db3953-5f04-5851-8ad2-21eb4bd11579','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb','466833a3-c3eb-5a55-ac47-a55b998675d3','types','append','loaded',NULL,1,14,'2026-01-05 09:13:00.000000','2027-01-08 16:22:42.048357');
INSERT INTO `_mailtable_ledger` VALUES ('987fc111-24b3-5f61-a9c6-83e1ac2ee84e','dfd1578b-f40f-4fbf-85be-9dd829408fa4','orders','b9199b90-49bb-578c-83bd-cbe791e77004','15b5851c-e484-5f24-9d21-93e9414928e0',1,'','89262904-9f61-5d6d-83f4-933419393a40','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'orders','append','loaded',NULL,2,1,'2026-01-05 09:00:00.000000','2027-01-08 16:22:41.995047');
INSERT INTO `_mailtable_ledger` VALUES ('c31b2a05-9d58-5da3-a9cd-876dab798f90','c067678b-b1c0-466d-b087-923379f890dc','sales','3fc9883e-4ea9-5950-ac75-ab7a7bd997e7','d476dd9c-950b-5278-b826-3cd946ea5732',1,'','8e660574-ecb0-5bc7-9634-ae8931d0b8be','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb','7687a60a-608b-55a5-8c76-7c00a32f9e82','sales','replace_period','loaded',NULL,1,12,'2026-01-05 09:11:00.000000','2027-01-08 16:22:41.854159');
INSERT INTO `_mailtable_ledger` VALUES ('c751559a-3223-5f71-b145-839c2c7a1a57','b40554d5-be44-42f6-b0c7-040a2e748eab','rates','fd892c76-771f-5aab-8213-65ad06aa4bcf','94bed568-7c70-5fba-9f78-802cc58191d3',1,'','1d21a3f9-4044-52bb-91f7-97ae4fddfc0c','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'rates','replace','loaded',NULL,1,16,'2090-01-01 00:00:00.000000','2027-01-08 16:22:42.073272');
INSERT INTO `_mailtable_ledger` VALUES ('cb5674a5-e5ed-55c3-9b0c-191a574e5cd3','be5ec722-f6a2-4482-bb33-0679d3f56d19','prices','9129d5ba-3a6a-5a9c-ba16-25369f537aac','9987bf28-bb84-5ccf-8fb3-f591c455a5a0',1,'','82dd958e-cb9a-5bd3-978f-2d72a78c935f','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'prices','upsert','loaded',NULL,1,7,'2026-01-05 09:06:00.000000','2027-01-08 16:22:41.889574');
INSERT INTO `_mailtable_ledger` VALUES ('d712f5b7-a9dd-5194-96fc-42ad73fe2fbe','dfd1578b-f40f-4fbf-85be-9dd829408fa4','orders','09d22abb-14b8-5802-a621-3bbc5e9f0d40','35b06bfc-fa29-5154-bd0d-8ed1b12ed313',1,'','2c0b1cc4-371c-5faa-8178-06fd25b1e116','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'orders','append','loaded',NULL,1,5,'2026-01-05 09:04:00.000000','2027-01-08 16:22:41.995047');
INSERT INTO `_mailtable_ledger` VALUES ('ffe9f5f5-fe18-53e1-a9ef-19d653fe265f','be5ec722-f6a2-4482-bb33-0679d3f56d19','prices','40de532f-970d-5c89-af82-0dee7eb9f7a9','df1e6296-d6a5-5b18-a7da-9a7283d666d9',1,'','a46ae22a-bfba-51f0-b4ae-657c65ed118e','3a9b7f2d-b12c-5e31-9727-9d42dcf35fbb',NULL,'prices','upsert','loaded',NULL,2,6,'2026-01-05 09:05:00.000000','2027-01-08 16:22:41.889574');
CREATE TABLE `_mailtable_tables` (
  `table_name` varchar(255) NOT NULL,
  `incarnation` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `physical_id` varchar(255) DEFAULT NULL,
  `created_by_mailtable` tinyint(1) DEFAULT NULL,
  PRIMARY KEY (`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `_mailtable_tables` VALUES ('orders','dfd1578b-f40f-4fbf-85be-9dd829408fa4','2027-01-08 16:22:41',1);
INSERT INTO `_mailtable_tables` VALUES ('prices','be5ec722-f6a2-4482-bb33-0679d3f56d19','2027-01-08 16:22:41',1);
INSERT INTO `_mailtable_tables` VALUES ('rates','b40554d5-be44-42f6-b0c7-040a2e748eab','2027-01-08 16:22:42',1);
INSERT INTO `_mailtable_tables` VALUES ('sales','c067678b-b1c0-466d-b087-923379f890dc','2027-01-08 16:22:41',1);
INSERT INTO `_mailtable_tables` VALUES ('stock','304cc9ab-ba8c-46ea-a71a-01e259c2ad13','2027-01-08 16:22:41',1);
INSERT INTO `_mailtable_tables` VALUES ('types','0f56fd7d-324b-4395-94cf-9461e0445364','2027-01-08 16:22:41',1);
CREATE TABLE `orders` (
  `sku` longtext DEFAULT NULL,
  `quantity` bigint(20) DEFAULT NULL,
  `_delivery_id` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `region` longtext DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `orders` VALUES ('A',1,'b9199b90-49bb-578c-83bd-cbe791e77004',NULL);
INSERT INTO `orders` VALUES ('B',2,'b9199b90-49bb-578c-83bd-cbe791e77004',NULL);
INSERT INTO `orders` VALUES ('C',3,'09d22abb-14b8-5802-a621-3bbc5e9f0d40','north');
CREATE TABLE `prices` (
  `sku` varchar(255) NOT NULL,
  `quantity` bigint(20) DEFAULT NULL,
  `_delivery_id` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  PRIMARY KEY (`sku`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `prices` VALUES ('A',10,'40de532f-970d-5c89-af82-0dee7eb9f7a9');
INSERT INTO `prices` VALUES ('B',21,'9129d5ba-3a6a-5a9c-ba16-25369f537aac');
CREATE TABLE `rates` (
  `sku` longtext DEFAULT NULL,
  `quantity` bigint(20) DEFAULT NULL,
  `_delivery_id` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `rates` VALUES ('A',1,'fd892c76-771f-5aab-8213-65ad06aa4bcf');
CREATE TABLE `sales` (
  `sku` longtext DEFAULT NULL,
  `quantity` bigint(20) DEFAULT NULL,
  `report_date` date DEFAULT NULL,
  `_delivery_id` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  KEY `report_date` (`report_date`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `sales` VALUES ('A',100,'2026-01-04','a1101527-ef9e-5f5c-ac0a-a50b15b8dbd0');
INSERT INTO `sales` VALUES ('A',201,'2026-01-05','a6c89347-62e2-5c9b-be6c-e901e2b7e705');
CREATE TABLE `stock` (
  `sku` longtext DEFAULT NULL,
  `quantity` bigint(20) DEFAULT NULL,
  `supplier` longtext DEFAULT NULL,
  `_delivery_id` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `stock` VALUES ('A',7,'acme','09be4e29-9647-5ad3-82d5-0ee8de521813');
INSERT INTO `stock` VALUES ('C',8,'acme','09be4e29-9647-5ad3-82d5-0ee8de521813');
CREATE TABLE `types` (
  `sku` longtext DEFAULT NULL,
  `quantity` bigint(20) DEFAULT NULL,
  `price` decimal(65,30) DEFAULT NULL,
  `weight` double DEFAULT NULL,
  `active` tinyint(1) DEFAULT NULL,
  `sold_on` date DEFAULT NULL,
  `opens_at` time(6) DEFAULT NULL,
  `updated_at` datetime(6) DEFAULT NULL,
  `report_date` date DEFAULT NULL,
  `_delivery_id` char(36) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `types` VALUES ('Ä',1,9.500000000000000000000000000000,0.25,1,'2026-01-05','09:30:00.000000','2026-01-05 09:30:00.000000','2026-01-05','aab3492f-51c7-55f4-ad91-2a6878411c08');
