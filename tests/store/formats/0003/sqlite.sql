BEGIN TRANSACTION;
CREATE TABLE acceptances (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	accepted_at DATETIME NOT NULL, 
	run_id INTEGER NOT NULL, 
	subjects TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "acceptances" VALUES(1,1,'2027-01-04 15:46:30.317932',46,'["no_regression"]','meant');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE answer_edits (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	ids TEXT NOT NULL, 
	texts TEXT, 
	PRIMARY KEY (series_id, run_id)
);
INSERT INTO "answer_edits" VALUES(1,29,'{"1":[2,1,0,3,4],"2":[2,1,0,3,4],"3":[2,1,0,3,4],"4":[2,1,0,3,4],"5":[2,1,0,3,4],"6":[2,1,0,3,4],"7":[2,1,0,3,4],"8":[2,1,0,3,4],"9":[2,1,0,3,4],"10":[2,1,0,3,4]}','{"1":[[2,1,0,3,4],[]],"2":[[2,1,0,3,4],[]],"3":[[2,1,0,3,4],[]],"4":[[2,1,0,3,4],[]],"5":[[2,1,0,3,4],[]],"6":[[2,1,0,3,4],[]],"7":[[2,1,0,3,4],[]],"8":[[2,1,0,3,4],[]],"9":[[2,1,0,3,4],[]],"10":[[2,1,0,3,4],[]]}');
INSERT INTO "answer_edits" VALUES(2,29,'{"1":[2,1,0,3,4],"2":[2,1,0,3,4],"3":[2,1,0,3,4],"4":[2,1,0,3,4],"5":[2,1,0,3,4],"6":[2,1,0,3,4],"7":[2,1,0,3,4],"8":[2,1,0,3,4],"9":[2,1,0,3,4],"10":[2,1,0,3,4]}','{"1":[[2,1,0,3,4],[]],"2":[[2,1,0,3,4],[]],"3":[[2,1,0,3,4],[]],"4":[[2,1,0,3,4],[]],"5":[[2,1,0,3,4],[]],"6":[[2,1,0,3,4],[]],"7":[[2,1,0,3,4],[]],"8":[[2,1,0,3,4],[]],"9":[[2,1,0,3,4],[]],"10":[[2,1,0,3,4],[]]}');
INSERT INTO "answer_edits" VALUES(12,30,'{"12":[2,1,0,3,4],"13":[2,1,0,3,4],"14":[2,1,0,3,4],"15":[2,1,0,3,4],"16":[2,1,0,3,4],"17":[2,1,0,3,4],"18":[2,1,0,3,4],"19":[2,1,0,3,4],"20":[2,1,0,3,4],"21":[2,1,0,3,4]}','{"12":[[2,1,0,3,4],[]],"13":[[2,1,0,3,4],[]],"14":[[2,1,0,3,4],[]],"15":[[2,1,0,3,4],[]],"16":[[2,1,0,3,4],[]],"17":[[2,1,0,3,4],[]],"18":[[2,1,0,3,4],[]],"19":[[2,1,0,3,4],[]],"20":[[2,1,0,3,4],[]],"21":[[2,1,0,3,4],[]]}');
INSERT INTO "answer_edits" VALUES(1,41,'{"1":[2,3,4],"2":[2,3,4],"3":[2,3,4],"4":[2,3,4],"5":[2,3,4],"6":[2,3,4],"7":[2,3,4],"8":[2,3,4]}','{"1":[[2,3,4],[]],"2":[[2,3,4],[]],"3":[[2,3,4],[]],"4":[[2,3,4],[]],"5":[[2,3,4],[]],"6":[[2,3,4],[]],"7":[[2,3,4],[]],"8":[[2,3,4],[]]}');
INSERT INTO "answer_edits" VALUES(2,41,'{"1":[2,3,4],"2":[2,3,4],"3":[2,3,4],"4":[2,3,4],"5":[2,3,4],"6":[2,3,4],"7":[2,3,4],"8":[2,3,4]}','{"1":[[2,3,4],[]],"2":[[2,3,4],[]],"3":[[2,3,4],[]],"4":[[2,3,4],[]],"5":[[2,3,4],[]],"6":[[2,3,4],[]],"7":[[2,3,4],[]],"8":[[2,3,4],[]]}');
INSERT INTO "answer_edits" VALUES(12,42,'{"12":[2,3,4],"13":[2,3,4],"14":[2,3,4],"15":[2,3,4],"16":[2,3,4],"17":[2,3,4],"18":[2,3,4],"19":[2,3,4]}','{"12":[[2,3,4],[]],"13":[[2,3,4],[]],"14":[[2,3,4],[]],"15":[[2,3,4],[]],"16":[[2,3,4],[]],"17":[[2,3,4],[]],"18":[[2,3,4],[]],"19":[[2,3,4],[]]}');
CREATE TABLE answers (
	series_id INTEGER NOT NULL, 
	query_key INTEGER NOT NULL, 
	since_run INTEGER NOT NULL, 
	until_run INTEGER, 
	outcome TEXT NOT NULL, 
	ids TEXT NOT NULL, 
	reason TEXT NOT NULL, texts TEXT, flags TEXT, 
	PRIMARY KEY (series_id, query_key, since_run)
);
INSERT INTO "answers" VALUES(1,1,1,21,'ok','["alarm-2","alarm-1","alarm-0","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","cebec391b2f91daa","40247cf157d75019","e308b26d36cc51a2","0d16f94ba885c248"],[]]',NULL);
INSERT INTO "answers" VALUES(1,2,1,21,'ok','["bill-2","bill-1","bill-0","bill-3","bill-4"]','','[["9825f2fc45b61b39","0443868cd9fa9e41","35f9e23de2cbfa8c","acd3da735cca3046","c84758fdb727d724"],[]]',NULL);
INSERT INTO "answers" VALUES(1,3,1,21,'ok','["cart-2","cart-1","cart-0","cart-3","cart-4"]','','[["2e23c952554c70f1","e36cdc6e663c7278","0326b0e4b2c136ac","1195036cb728cf13","b32a440344c1782e"],[]]',NULL);
INSERT INTO "answers" VALUES(1,4,1,21,'ok','["email-2","email-1","email-0","email-3","email-4"]','','[["b88268d0e6a95350","9bb75862adb8dd76","b0c42a5c25c0cd7e","49e1b411a58132e3","5c971f69b1a01df8"],[]]',NULL);
INSERT INTO "answers" VALUES(1,5,1,21,'ok','["gift-2","gift-1","gift-0","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","b2fc7e14a975cd63","869e3ac0c75197b4","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]',NULL);
INSERT INTO "answers" VALUES(1,6,1,21,'ok','["invoice-2","invoice-1","invoice-0","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","aa9e118d3f69b707","e5e5b06b16f5bf47","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]',NULL);
INSERT INTO "answers" VALUES(1,7,1,21,'ok','["login-2","login-1","login-0","login-3","login-4"]','','[["e6252c8b817ecdbd","19917fa18be31a51","a751ca8702bf2a78","f8f92792ad47c68f","007882cb9c9caef9"],[]]',NULL);
INSERT INTO "answers" VALUES(1,8,1,21,'ok','["order-2","order-1","order-0","order-3","order-4"]','','[["8ad61fd7b70784ef","e8d8035bec3539c6","a832ed4dcec3f916","2a08473918de0399","480ff63067b343d2"],[]]',NULL);
INSERT INTO "answers" VALUES(1,9,1,21,'ok','["refund-2","refund-1","refund-0","refund-3","refund-4"]','','[["f320c842516f5f75","f13c1cc4fd85f13d","0000c00ab31836a1","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]',NULL);
INSERT INTO "answers" VALUES(1,10,1,21,'ok','["tax-2","tax-1","tax-0","tax-3","tax-4"]','','[["09e2419a5c92b2f2","0cded4f64d3c5b13","64f6dd75c932fe9d","e319acebef80673e","6f4febb98d06804f"],[]]',NULL);
INSERT INTO "answers" VALUES(1,11,1,3,'ok','["retired-2","retired-1","retired-0","retired-3","retired-4"]','','[["e880f9e27149d1fa","fd4a22289bfb5ca1","a1a0f07cdc5e49f9","dcada112760c678c","7e818938ee3429db"],[]]',NULL);
INSERT INTO "answers" VALUES(2,1,1,21,'ok','["alarm-2","alarm-1","alarm-0","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","cebec391b2f91daa","40247cf157d75019","e308b26d36cc51a2","0d16f94ba885c248"],[]]',NULL);
INSERT INTO "answers" VALUES(2,2,1,21,'ok','["bill-2","bill-1","bill-0","bill-3","bill-4"]','','[["9825f2fc45b61b39","0443868cd9fa9e41","35f9e23de2cbfa8c","acd3da735cca3046","c84758fdb727d724"],[]]',NULL);
INSERT INTO "answers" VALUES(2,3,1,21,'ok','["cart-2","cart-1","cart-0","cart-3","cart-4"]','','[["2e23c952554c70f1","e36cdc6e663c7278","0326b0e4b2c136ac","1195036cb728cf13","b32a440344c1782e"],[]]',NULL);
INSERT INTO "answers" VALUES(2,4,1,21,'ok','["email-2","email-1","email-0","email-3","email-4"]','','[["b88268d0e6a95350","9bb75862adb8dd76","b0c42a5c25c0cd7e","49e1b411a58132e3","5c971f69b1a01df8"],[]]',NULL);
INSERT INTO "answers" VALUES(2,5,1,21,'ok','["gift-2","gift-1","gift-0","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","b2fc7e14a975cd63","869e3ac0c75197b4","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]',NULL);
INSERT INTO "answers" VALUES(2,6,1,21,'ok','["invoice-2","invoice-1","invoice-0","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","aa9e118d3f69b707","e5e5b06b16f5bf47","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]',NULL);
INSERT INTO "answers" VALUES(2,7,1,21,'ok','["login-2","login-1","login-0","login-3","login-4"]','','[["e6252c8b817ecdbd","19917fa18be31a51","a751ca8702bf2a78","f8f92792ad47c68f","007882cb9c9caef9"],[]]',NULL);
INSERT INTO "answers" VALUES(2,8,1,21,'ok','["order-2","order-1","order-0","order-3","order-4"]','','[["8ad61fd7b70784ef","e8d8035bec3539c6","a832ed4dcec3f916","2a08473918de0399","480ff63067b343d2"],[]]',NULL);
INSERT INTO "answers" VALUES(2,9,1,21,'ok','["refund-2","refund-1","refund-0","refund-3","refund-4"]','','[["f320c842516f5f75","f13c1cc4fd85f13d","0000c00ab31836a1","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]',NULL);
INSERT INTO "answers" VALUES(2,10,1,21,'ok','["tax-2","tax-1","tax-0","tax-3","tax-4"]','','[["09e2419a5c92b2f2","0cded4f64d3c5b13","64f6dd75c932fe9d","e319acebef80673e","6f4febb98d06804f"],[]]',NULL);
INSERT INTO "answers" VALUES(2,11,1,3,'ok','["retired-2","retired-1","retired-0","retired-3","retired-4"]','','[["e880f9e27149d1fa","fd4a22289bfb5ca1","a1a0f07cdc5e49f9","dcada112760c678c","7e818938ee3429db"],[]]',NULL);
INSERT INTO "answers" VALUES(12,12,2,22,'ok','["alarm-2","alarm-1","alarm-0","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","cebec391b2f91daa","40247cf157d75019","e308b26d36cc51a2","0d16f94ba885c248"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,13,2,22,'ok','["bill-2","bill-1","bill-0","bill-3","bill-4"]','','[["9825f2fc45b61b39","0443868cd9fa9e41","35f9e23de2cbfa8c","acd3da735cca3046","c84758fdb727d724"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,14,2,22,'ok','["cart-2","cart-1","cart-0","cart-3","cart-4"]','','[["2e23c952554c70f1","e36cdc6e663c7278","0326b0e4b2c136ac","1195036cb728cf13","b32a440344c1782e"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,15,2,22,'ok','["email-2","email-1","email-0","email-3","email-4"]','','[["b88268d0e6a95350","9bb75862adb8dd76","b0c42a5c25c0cd7e","49e1b411a58132e3","5c971f69b1a01df8"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,16,2,22,'ok','["gift-2","gift-1","gift-0","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","b2fc7e14a975cd63","869e3ac0c75197b4","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,17,2,22,'ok','["invoice-2","invoice-1","invoice-0","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","aa9e118d3f69b707","e5e5b06b16f5bf47","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,18,2,22,'ok','["login-2","login-1","login-0","login-3","login-4"]','','[["e6252c8b817ecdbd","19917fa18be31a51","a751ca8702bf2a78","f8f92792ad47c68f","007882cb9c9caef9"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,19,2,22,'ok','["order-2","order-1","order-0","order-3","order-4"]','','[["8ad61fd7b70784ef","e8d8035bec3539c6","a832ed4dcec3f916","2a08473918de0399","480ff63067b343d2"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,20,2,22,'ok','["refund-2","refund-1","refund-0","refund-3","refund-4"]','','[["f320c842516f5f75","f13c1cc4fd85f13d","0000c00ab31836a1","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,21,2,22,'ok','["tax-2","tax-1","tax-0","tax-3","tax-4"]','','[["09e2419a5c92b2f2","0cded4f64d3c5b13","64f6dd75c932fe9d","e319acebef80673e","6f4febb98d06804f"],[]]','[["leak",[[5,"tax-4"]],""]]');
INSERT INTO "answers" VALUES(1,1,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,2,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,3,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,4,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,5,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,6,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,7,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,8,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,9,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,10,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,1,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,2,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,3,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,4,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,5,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,6,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,7,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,8,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,9,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(2,10,21,25,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,12,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,13,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,14,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,15,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,16,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,17,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,18,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,19,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,20,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(12,21,22,26,'failed','[]','database: no such table: docs',NULL,NULL);
INSERT INTO "answers" VALUES(1,1,25,31,'ok','["alarm-2","alarm-1","alarm-0","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","cebec391b2f91daa","40247cf157d75019","e308b26d36cc51a2","0d16f94ba885c248"],[]]',NULL);
INSERT INTO "answers" VALUES(1,2,25,31,'ok','["bill-2","bill-1","bill-0","bill-3","bill-4"]','','[["9825f2fc45b61b39","0443868cd9fa9e41","35f9e23de2cbfa8c","acd3da735cca3046","c84758fdb727d724"],[]]',NULL);
INSERT INTO "answers" VALUES(1,3,25,31,'ok','["cart-2","cart-1","cart-0","cart-3","cart-4"]','','[["2e23c952554c70f1","e36cdc6e663c7278","0326b0e4b2c136ac","1195036cb728cf13","b32a440344c1782e"],[]]',NULL);
INSERT INTO "answers" VALUES(1,4,25,31,'ok','["email-2","email-1","email-0","email-3","email-4"]','','[["b88268d0e6a95350","9bb75862adb8dd76","b0c42a5c25c0cd7e","49e1b411a58132e3","5c971f69b1a01df8"],[]]',NULL);
INSERT INTO "answers" VALUES(1,5,25,31,'ok','["gift-2","gift-1","gift-0","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","b2fc7e14a975cd63","869e3ac0c75197b4","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]',NULL);
INSERT INTO "answers" VALUES(1,6,25,31,'ok','["invoice-2","invoice-1","invoice-0","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","aa9e118d3f69b707","e5e5b06b16f5bf47","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]',NULL);
INSERT INTO "answers" VALUES(1,7,25,31,'ok','["login-2","login-1","login-0","login-3","login-4"]','','[["e6252c8b817ecdbd","19917fa18be31a51","a751ca8702bf2a78","f8f92792ad47c68f","007882cb9c9caef9"],[]]',NULL);
INSERT INTO "answers" VALUES(1,8,25,31,'ok','["order-2","order-1","order-0","order-3","order-4"]','','[["8ad61fd7b70784ef","e8d8035bec3539c6","a832ed4dcec3f916","2a08473918de0399","480ff63067b343d2"],[]]',NULL);
INSERT INTO "answers" VALUES(1,9,25,31,'ok','["refund-2","refund-1","refund-0","refund-3","refund-4"]','','[["f320c842516f5f75","f13c1cc4fd85f13d","0000c00ab31836a1","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]',NULL);
INSERT INTO "answers" VALUES(1,10,25,31,'ok','["tax-2","tax-1","tax-0","tax-3","tax-4"]','','[["09e2419a5c92b2f2","0cded4f64d3c5b13","64f6dd75c932fe9d","e319acebef80673e","6f4febb98d06804f"],[]]',NULL);
INSERT INTO "answers" VALUES(2,1,25,31,'ok','["alarm-2","alarm-1","alarm-0","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","cebec391b2f91daa","40247cf157d75019","e308b26d36cc51a2","0d16f94ba885c248"],[]]',NULL);
INSERT INTO "answers" VALUES(2,2,25,31,'ok','["bill-2","bill-1","bill-0","bill-3","bill-4"]','','[["9825f2fc45b61b39","0443868cd9fa9e41","35f9e23de2cbfa8c","acd3da735cca3046","c84758fdb727d724"],[]]',NULL);
INSERT INTO "answers" VALUES(2,3,25,31,'ok','["cart-2","cart-1","cart-0","cart-3","cart-4"]','','[["2e23c952554c70f1","e36cdc6e663c7278","0326b0e4b2c136ac","1195036cb728cf13","b32a440344c1782e"],[]]',NULL);
INSERT INTO "answers" VALUES(2,4,25,31,'ok','["email-2","email-1","email-0","email-3","email-4"]','','[["b88268d0e6a95350","9bb75862adb8dd76","b0c42a5c25c0cd7e","49e1b411a58132e3","5c971f69b1a01df8"],[]]',NULL);
INSERT INTO "answers" VALUES(2,5,25,31,'ok','["gift-2","gift-1","gift-0","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","b2fc7e14a975cd63","869e3ac0c75197b4","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]',NULL);
INSERT INTO "answers" VALUES(2,6,25,31,'ok','["invoice-2","invoice-1","invoice-0","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","aa9e118d3f69b707","e5e5b06b16f5bf47","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]',NULL);
INSERT INTO "answers" VALUES(2,7,25,31,'ok','["login-2","login-1","login-0","login-3","login-4"]','','[["e6252c8b817ecdbd","19917fa18be31a51","a751ca8702bf2a78","f8f92792ad47c68f","007882cb9c9caef9"],[]]',NULL);
INSERT INTO "answers" VALUES(2,8,25,31,'ok','["order-2","order-1","order-0","order-3","order-4"]','','[["8ad61fd7b70784ef","e8d8035bec3539c6","a832ed4dcec3f916","2a08473918de0399","480ff63067b343d2"],[]]',NULL);
INSERT INTO "answers" VALUES(2,9,25,31,'ok','["refund-2","refund-1","refund-0","refund-3","refund-4"]','','[["f320c842516f5f75","f13c1cc4fd85f13d","0000c00ab31836a1","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]',NULL);
INSERT INTO "answers" VALUES(2,10,25,31,'ok','["tax-2","tax-1","tax-0","tax-3","tax-4"]','','[["09e2419a5c92b2f2","0cded4f64d3c5b13","64f6dd75c932fe9d","e319acebef80673e","6f4febb98d06804f"],[]]',NULL);
INSERT INTO "answers" VALUES(12,12,26,32,'ok','["alarm-2","alarm-1","alarm-0","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","cebec391b2f91daa","40247cf157d75019","e308b26d36cc51a2","0d16f94ba885c248"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,13,26,32,'ok','["bill-2","bill-1","bill-0","bill-3","bill-4"]','','[["9825f2fc45b61b39","0443868cd9fa9e41","35f9e23de2cbfa8c","acd3da735cca3046","c84758fdb727d724"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,14,26,32,'ok','["cart-2","cart-1","cart-0","cart-3","cart-4"]','','[["2e23c952554c70f1","e36cdc6e663c7278","0326b0e4b2c136ac","1195036cb728cf13","b32a440344c1782e"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,15,26,32,'ok','["email-2","email-1","email-0","email-3","email-4"]','','[["b88268d0e6a95350","9bb75862adb8dd76","b0c42a5c25c0cd7e","49e1b411a58132e3","5c971f69b1a01df8"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,16,26,32,'ok','["gift-2","gift-1","gift-0","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","b2fc7e14a975cd63","869e3ac0c75197b4","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,17,26,32,'ok','["invoice-2","invoice-1","invoice-0","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","aa9e118d3f69b707","e5e5b06b16f5bf47","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,18,26,32,'ok','["login-2","login-1","login-0","login-3","login-4"]','','[["e6252c8b817ecdbd","19917fa18be31a51","a751ca8702bf2a78","f8f92792ad47c68f","007882cb9c9caef9"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,19,26,32,'ok','["order-2","order-1","order-0","order-3","order-4"]','','[["8ad61fd7b70784ef","e8d8035bec3539c6","a832ed4dcec3f916","2a08473918de0399","480ff63067b343d2"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,20,26,32,'ok','["refund-2","refund-1","refund-0","refund-3","refund-4"]','','[["f320c842516f5f75","f13c1cc4fd85f13d","0000c00ab31836a1","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,21,26,32,'ok','["tax-2","tax-1","tax-0","tax-3","tax-4"]','','[["09e2419a5c92b2f2","0cded4f64d3c5b13","64f6dd75c932fe9d","e319acebef80673e","6f4febb98d06804f"],[]]','[["leak",[[5,"tax-4"]],""]]');
INSERT INTO "answers" VALUES(1,1,31,43,'ok','["alarm-0","alarm-1","alarm-2","alarm-3","alarm-4"]','','[["40247cf157d75019","cebec391b2f91daa","85e5b529dafdebc5","e308b26d36cc51a2","0d16f94ba885c248"],[]]',NULL);
INSERT INTO "answers" VALUES(1,2,31,43,'ok','["bill-0","bill-1","bill-2","bill-3","bill-4"]','','[["35f9e23de2cbfa8c","0443868cd9fa9e41","9825f2fc45b61b39","acd3da735cca3046","c84758fdb727d724"],[]]',NULL);
INSERT INTO "answers" VALUES(1,3,31,43,'ok','["cart-0","cart-1","cart-2","cart-3","cart-4"]','','[["0326b0e4b2c136ac","e36cdc6e663c7278","2e23c952554c70f1","1195036cb728cf13","b32a440344c1782e"],[]]',NULL);
INSERT INTO "answers" VALUES(1,4,31,43,'ok','["email-0","email-1","email-2","email-3","email-4"]','','[["b0c42a5c25c0cd7e","9bb75862adb8dd76","b88268d0e6a95350","49e1b411a58132e3","5c971f69b1a01df8"],[]]',NULL);
INSERT INTO "answers" VALUES(1,5,31,43,'ok','["gift-0","gift-1","gift-2","gift-3","gift-4"]','','[["869e3ac0c75197b4","b2fc7e14a975cd63","9f98dceaf6c8d9ab","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]',NULL);
INSERT INTO "answers" VALUES(1,6,31,43,'ok','["invoice-0","invoice-1","invoice-2","invoice-3","invoice-4"]','','[["e5e5b06b16f5bf47","aa9e118d3f69b707","a5c66f8f895b9217","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]',NULL);
INSERT INTO "answers" VALUES(1,7,31,43,'ok','["login-0","login-1","login-2","login-3","login-4"]','','[["a751ca8702bf2a78","19917fa18be31a51","e6252c8b817ecdbd","f8f92792ad47c68f","007882cb9c9caef9"],[]]',NULL);
INSERT INTO "answers" VALUES(1,8,31,43,'ok','["order-0","order-1","order-2","order-3","order-4"]','','[["a832ed4dcec3f916","e8d8035bec3539c6","8ad61fd7b70784ef","2a08473918de0399","480ff63067b343d2"],[]]',NULL);
INSERT INTO "answers" VALUES(1,9,31,NULL,'ok','["refund-0","refund-1","refund-2","refund-3","refund-4"]','','[["0000c00ab31836a1","f13c1cc4fd85f13d","f320c842516f5f75","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]',NULL);
INSERT INTO "answers" VALUES(1,10,31,NULL,'ok','["tax-0","tax-1","tax-2","tax-3","tax-4"]','','[["64f6dd75c932fe9d","0cded4f64d3c5b13","09e2419a5c92b2f2","e319acebef80673e","6f4febb98d06804f"],[]]',NULL);
INSERT INTO "answers" VALUES(2,1,31,43,'ok','["alarm-0","alarm-1","alarm-2","alarm-3","alarm-4"]','','[["40247cf157d75019","cebec391b2f91daa","85e5b529dafdebc5","e308b26d36cc51a2","0d16f94ba885c248"],[]]',NULL);
INSERT INTO "answers" VALUES(2,2,31,43,'ok','["bill-0","bill-1","bill-2","bill-3","bill-4"]','','[["35f9e23de2cbfa8c","0443868cd9fa9e41","9825f2fc45b61b39","acd3da735cca3046","c84758fdb727d724"],[]]',NULL);
INSERT INTO "answers" VALUES(2,3,31,43,'ok','["cart-0","cart-1","cart-2","cart-3","cart-4"]','','[["0326b0e4b2c136ac","e36cdc6e663c7278","2e23c952554c70f1","1195036cb728cf13","b32a440344c1782e"],[]]',NULL);
INSERT INTO "answers" VALUES(2,4,31,43,'ok','["email-0","email-1","email-2","email-3","email-4"]','','[["b0c42a5c25c0cd7e","9bb75862adb8dd76","b88268d0e6a95350","49e1b411a58132e3","5c971f69b1a01df8"],[]]',NULL);
INSERT INTO "answers" VALUES(2,5,31,43,'ok','["gift-0","gift-1","gift-2","gift-3","gift-4"]','','[["869e3ac0c75197b4","b2fc7e14a975cd63","9f98dceaf6c8d9ab","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]',NULL);
INSERT INTO "answers" VALUES(2,6,31,43,'ok','["invoice-0","invoice-1","invoice-2","invoice-3","invoice-4"]','','[["e5e5b06b16f5bf47","aa9e118d3f69b707","a5c66f8f895b9217","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]',NULL);
INSERT INTO "answers" VALUES(2,7,31,43,'ok','["login-0","login-1","login-2","login-3","login-4"]','','[["a751ca8702bf2a78","19917fa18be31a51","e6252c8b817ecdbd","f8f92792ad47c68f","007882cb9c9caef9"],[]]',NULL);
INSERT INTO "answers" VALUES(2,8,31,43,'ok','["order-0","order-1","order-2","order-3","order-4"]','','[["a832ed4dcec3f916","e8d8035bec3539c6","8ad61fd7b70784ef","2a08473918de0399","480ff63067b343d2"],[]]',NULL);
INSERT INTO "answers" VALUES(2,9,31,NULL,'ok','["refund-0","refund-1","refund-2","refund-3","refund-4"]','','[["0000c00ab31836a1","f13c1cc4fd85f13d","f320c842516f5f75","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]',NULL);
INSERT INTO "answers" VALUES(2,10,31,NULL,'ok','["tax-0","tax-1","tax-2","tax-3","tax-4"]','','[["64f6dd75c932fe9d","0cded4f64d3c5b13","09e2419a5c92b2f2","e319acebef80673e","6f4febb98d06804f"],[]]',NULL);
INSERT INTO "answers" VALUES(12,12,32,44,'ok','["alarm-0","alarm-1","alarm-2","alarm-3","alarm-4"]','','[["40247cf157d75019","cebec391b2f91daa","85e5b529dafdebc5","e308b26d36cc51a2","0d16f94ba885c248"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,13,32,44,'ok','["bill-0","bill-1","bill-2","bill-3","bill-4"]','','[["35f9e23de2cbfa8c","0443868cd9fa9e41","9825f2fc45b61b39","acd3da735cca3046","c84758fdb727d724"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,14,32,44,'ok','["cart-0","cart-1","cart-2","cart-3","cart-4"]','','[["0326b0e4b2c136ac","e36cdc6e663c7278","2e23c952554c70f1","1195036cb728cf13","b32a440344c1782e"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,15,32,44,'ok','["email-0","email-1","email-2","email-3","email-4"]','','[["b0c42a5c25c0cd7e","9bb75862adb8dd76","b88268d0e6a95350","49e1b411a58132e3","5c971f69b1a01df8"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,16,32,44,'ok','["gift-0","gift-1","gift-2","gift-3","gift-4"]','','[["869e3ac0c75197b4","b2fc7e14a975cd63","9f98dceaf6c8d9ab","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,17,32,44,'ok','["invoice-0","invoice-1","invoice-2","invoice-3","invoice-4"]','','[["e5e5b06b16f5bf47","aa9e118d3f69b707","a5c66f8f895b9217","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,18,32,44,'ok','["login-0","login-1","login-2","login-3","login-4"]','','[["a751ca8702bf2a78","19917fa18be31a51","e6252c8b817ecdbd","f8f92792ad47c68f","007882cb9c9caef9"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,19,32,44,'ok','["order-0","order-1","order-2","order-3","order-4"]','','[["a832ed4dcec3f916","e8d8035bec3539c6","8ad61fd7b70784ef","2a08473918de0399","480ff63067b343d2"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,20,32,NULL,'ok','["refund-0","refund-1","refund-2","refund-3","refund-4"]','','[["0000c00ab31836a1","f13c1cc4fd85f13d","f320c842516f5f75","a6c91ec2c2b1a1f6","095788bfdca07077"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,21,32,NULL,'ok','["tax-0","tax-1","tax-2","tax-3","tax-4"]','','[["64f6dd75c932fe9d","0cded4f64d3c5b13","09e2419a5c92b2f2","e319acebef80673e","6f4febb98d06804f"],[]]','[["leak",[[5,"tax-4"]],""]]');
INSERT INTO "answers" VALUES(1,1,43,NULL,'ok','["alarm-2","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","e308b26d36cc51a2","0d16f94ba885c248"],[]]',NULL);
INSERT INTO "answers" VALUES(1,2,43,NULL,'ok','["bill-2","bill-3","bill-4"]','','[["9825f2fc45b61b39","acd3da735cca3046","c84758fdb727d724"],[]]',NULL);
INSERT INTO "answers" VALUES(1,3,43,NULL,'ok','["cart-2","cart-3","cart-4"]','','[["2e23c952554c70f1","1195036cb728cf13","b32a440344c1782e"],[]]',NULL);
INSERT INTO "answers" VALUES(1,4,43,NULL,'ok','["email-2","email-3","email-4"]','','[["b88268d0e6a95350","49e1b411a58132e3","5c971f69b1a01df8"],[]]',NULL);
INSERT INTO "answers" VALUES(1,5,43,NULL,'ok','["gift-2","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]',NULL);
INSERT INTO "answers" VALUES(1,6,43,NULL,'ok','["invoice-2","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]',NULL);
INSERT INTO "answers" VALUES(1,7,43,NULL,'ok','["login-2","login-3","login-4"]','','[["e6252c8b817ecdbd","f8f92792ad47c68f","007882cb9c9caef9"],[]]',NULL);
INSERT INTO "answers" VALUES(1,8,43,NULL,'ok','["order-2","order-3","order-4"]','','[["8ad61fd7b70784ef","2a08473918de0399","480ff63067b343d2"],[]]',NULL);
INSERT INTO "answers" VALUES(2,1,43,NULL,'ok','["alarm-2","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","e308b26d36cc51a2","0d16f94ba885c248"],[]]',NULL);
INSERT INTO "answers" VALUES(2,2,43,NULL,'ok','["bill-2","bill-3","bill-4"]','','[["9825f2fc45b61b39","acd3da735cca3046","c84758fdb727d724"],[]]',NULL);
INSERT INTO "answers" VALUES(2,3,43,NULL,'ok','["cart-2","cart-3","cart-4"]','','[["2e23c952554c70f1","1195036cb728cf13","b32a440344c1782e"],[]]',NULL);
INSERT INTO "answers" VALUES(2,4,43,NULL,'ok','["email-2","email-3","email-4"]','','[["b88268d0e6a95350","49e1b411a58132e3","5c971f69b1a01df8"],[]]',NULL);
INSERT INTO "answers" VALUES(2,5,43,NULL,'ok','["gift-2","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]',NULL);
INSERT INTO "answers" VALUES(2,6,43,NULL,'ok','["invoice-2","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]',NULL);
INSERT INTO "answers" VALUES(2,7,43,NULL,'ok','["login-2","login-3","login-4"]','','[["e6252c8b817ecdbd","f8f92792ad47c68f","007882cb9c9caef9"],[]]',NULL);
INSERT INTO "answers" VALUES(2,8,43,NULL,'ok','["order-2","order-3","order-4"]','','[["8ad61fd7b70784ef","2a08473918de0399","480ff63067b343d2"],[]]',NULL);
INSERT INTO "answers" VALUES(12,12,44,NULL,'ok','["alarm-2","alarm-3","alarm-4"]','','[["85e5b529dafdebc5","e308b26d36cc51a2","0d16f94ba885c248"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,13,44,NULL,'ok','["bill-2","bill-3","bill-4"]','','[["9825f2fc45b61b39","acd3da735cca3046","c84758fdb727d724"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,14,44,NULL,'ok','["cart-2","cart-3","cart-4"]','','[["2e23c952554c70f1","1195036cb728cf13","b32a440344c1782e"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,15,44,NULL,'ok','["email-2","email-3","email-4"]','','[["b88268d0e6a95350","49e1b411a58132e3","5c971f69b1a01df8"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,16,44,NULL,'ok','["gift-2","gift-3","gift-4"]','','[["9f98dceaf6c8d9ab","700f23c1490f79f4","3ecfdf9929f4ab64"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,17,44,NULL,'ok','["invoice-2","invoice-3","invoice-4"]','','[["a5c66f8f895b9217","c1ce44e802fb48d6","d21e9a15d4e3fcdf"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,18,44,NULL,'ok','["login-2","login-3","login-4"]','','[["e6252c8b817ecdbd","f8f92792ad47c68f","007882cb9c9caef9"],[]]','[["leak",[],""]]');
INSERT INTO "answers" VALUES(12,19,44,NULL,'ok','["order-2","order-3","order-4"]','','[["8ad61fd7b70784ef","2a08473918de0399","480ff63067b343d2"],[]]','[["leak",[],""]]');
CREATE TABLE database_id (
	id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "database_id" VALUES('d09a1f03839d');
CREATE TABLE deploys (
	id INTEGER NOT NULL, 
	monitor TEXT, 
	deployed_at DATETIME NOT NULL, 
	label TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "deploys" VALUES(1,'answers','2025-03-03 20:30:00.000000','v2.1');
INSERT INTO "deploys" VALUES(2,'help','2025-03-03 20:30:00.000000','v2.1');
CREATE TABLE documents (
	monitor_id INTEGER NOT NULL, 
	id_hash TEXT NOT NULL, 
	doc_id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	text_digest TEXT NOT NULL, since_run INTEGER DEFAULT '0' NOT NULL, until_run INTEGER, fields TEXT, 
	PRIMARY KEY (monitor_id, id_hash), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "documents" VALUES(2,'f78e641b339610ac','bill-2','Title of bill-2','9825f2fc45b61b39',1,NULL,'{"name":"Title of bill-2"}');
INSERT INTO "documents" VALUES(2,'cade94ed8df3b1b3','bill-1','Title of bill-1','0443868cd9fa9e41',1,41,'{"name":"Title of bill-1"}');
INSERT INTO "documents" VALUES(2,'e8bd6ddd32947ff5','bill-0','Title of bill-0','35f9e23de2cbfa8c',1,41,'{"name":"Title of bill-0"}');
INSERT INTO "documents" VALUES(2,'658075b695db907e','bill-3','Title of bill-3','acd3da735cca3046',1,NULL,'{"name":"Title of bill-3"}');
INSERT INTO "documents" VALUES(2,'9e6e63871e283a6e','bill-4','Title of bill-4','c84758fdb727d724',1,NULL,'{"name":"Title of bill-4"}');
INSERT INTO "documents" VALUES(2,'5e14510d11c3de0a','alarm-2','Title of alarm-2','85e5b529dafdebc5',1,NULL,'{"name":"Title of alarm-2"}');
INSERT INTO "documents" VALUES(2,'3de6cc627986f5af','alarm-1','Title of alarm-1','cebec391b2f91daa',1,41,'{"name":"Title of alarm-1"}');
INSERT INTO "documents" VALUES(2,'4ee1aa985113d459','alarm-0','Title of alarm-0','40247cf157d75019',1,41,'{"name":"Title of alarm-0"}');
INSERT INTO "documents" VALUES(2,'f12822b8cff3429e','alarm-3','Title of alarm-3','e308b26d36cc51a2',1,NULL,'{"name":"Title of alarm-3"}');
INSERT INTO "documents" VALUES(2,'9307c903ecba843b','alarm-4','Title of alarm-4','0d16f94ba885c248',1,NULL,'{"name":"Title of alarm-4"}');
INSERT INTO "documents" VALUES(2,'1acaab05c480adcf','email-2','Title of email-2','b88268d0e6a95350',1,NULL,'{"name":"Title of email-2"}');
INSERT INTO "documents" VALUES(2,'e8420c12ab303d24','email-1','Title of email-1','9bb75862adb8dd76',1,41,'{"name":"Title of email-1"}');
INSERT INTO "documents" VALUES(2,'a8c3a5cce9f170b6','email-0','Title of email-0','b0c42a5c25c0cd7e',1,41,'{"name":"Title of email-0"}');
INSERT INTO "documents" VALUES(2,'58ccb03af80ce51a','email-3','Title of email-3','49e1b411a58132e3',1,NULL,'{"name":"Title of email-3"}');
INSERT INTO "documents" VALUES(2,'42990605f68673d3','email-4','Title of email-4','5c971f69b1a01df8',1,NULL,'{"name":"Title of email-4"}');
INSERT INTO "documents" VALUES(2,'c41c04749a043d03','cart-2','Title of cart-2','2e23c952554c70f1',1,NULL,'{"name":"Title of cart-2"}');
INSERT INTO "documents" VALUES(2,'de1739580c24536e','cart-1','Title of cart-1','e36cdc6e663c7278',1,41,'{"name":"Title of cart-1"}');
INSERT INTO "documents" VALUES(2,'0af2bbe92e107c7f','cart-0','Title of cart-0','0326b0e4b2c136ac',1,41,'{"name":"Title of cart-0"}');
INSERT INTO "documents" VALUES(2,'2f52498060897651','cart-3','Title of cart-3','1195036cb728cf13',1,NULL,'{"name":"Title of cart-3"}');
INSERT INTO "documents" VALUES(2,'a6fb82044a698fc8','cart-4','Title of cart-4','b32a440344c1782e',1,NULL,'{"name":"Title of cart-4"}');
INSERT INTO "documents" VALUES(2,'85954dcba6a4c6d7','invoice-2','Title of invoice-2','a5c66f8f895b9217',1,NULL,'{"name":"Title of invoice-2"}');
INSERT INTO "documents" VALUES(2,'09811f1acd9f9a42','invoice-1','Title of invoice-1','aa9e118d3f69b707',1,41,'{"name":"Title of invoice-1"}');
INSERT INTO "documents" VALUES(2,'227750f68160f1f4','invoice-0','Title of invoice-0','e5e5b06b16f5bf47',1,41,'{"name":"Title of invoice-0"}');
INSERT INTO "documents" VALUES(2,'5c8d1b8fab33f94a','invoice-3','Title of invoice-3','c1ce44e802fb48d6',1,NULL,'{"name":"Title of invoice-3"}');
INSERT INTO "documents" VALUES(2,'617abea975f79c16','invoice-4','Title of invoice-4','d21e9a15d4e3fcdf',1,NULL,'{"name":"Title of invoice-4"}');
INSERT INTO "documents" VALUES(2,'b8988762270cb853','gift-2','Title of gift-2','9f98dceaf6c8d9ab',1,NULL,'{"name":"Title of gift-2"}');
INSERT INTO "documents" VALUES(2,'c0e510efac07ec11','gift-1','Title of gift-1','b2fc7e14a975cd63',1,41,'{"name":"Title of gift-1"}');
INSERT INTO "documents" VALUES(2,'e60ea90f3ec2c747','gift-0','Title of gift-0','869e3ac0c75197b4',1,41,'{"name":"Title of gift-0"}');
INSERT INTO "documents" VALUES(2,'a02f060e0e1ea12c','gift-3','Title of gift-3','700f23c1490f79f4',1,NULL,'{"name":"Title of gift-3"}');
INSERT INTO "documents" VALUES(2,'3147ccdbf8e6bf52','gift-4','Title of gift-4','3ecfdf9929f4ab64',1,NULL,'{"name":"Title of gift-4"}');
INSERT INTO "documents" VALUES(2,'872d2c200cc42961','login-2','Title of login-2','e6252c8b817ecdbd',1,NULL,'{"name":"Title of login-2"}');
INSERT INTO "documents" VALUES(2,'5369ee9d54a52945','login-1','Title of login-1','19917fa18be31a51',1,41,'{"name":"Title of login-1"}');
INSERT INTO "documents" VALUES(2,'87e0fd1965a6d97e','login-0','Title of login-0','a751ca8702bf2a78',1,41,'{"name":"Title of login-0"}');
INSERT INTO "documents" VALUES(2,'84927a800a10a035','login-3','Title of login-3','f8f92792ad47c68f',1,NULL,'{"name":"Title of login-3"}');
INSERT INTO "documents" VALUES(2,'9071aaa6eedf7e83','login-4','Title of login-4','007882cb9c9caef9',1,NULL,'{"name":"Title of login-4"}');
INSERT INTO "documents" VALUES(2,'cdeb2961b39adaee','refund-2','Title of refund-2','f320c842516f5f75',1,NULL,'{"name":"Title of refund-2"}');
INSERT INTO "documents" VALUES(2,'9c018ca5c502f8b5','refund-1','Title of refund-1','f13c1cc4fd85f13d',1,NULL,'{"name":"Title of refund-1"}');
INSERT INTO "documents" VALUES(2,'d9eeda017c6d7322','refund-0','Title of refund-0','0000c00ab31836a1',1,NULL,'{"name":"Title of refund-0"}');
INSERT INTO "documents" VALUES(2,'b5324a060ab249bf','refund-3','Title of refund-3','a6c91ec2c2b1a1f6',1,NULL,'{"name":"Title of refund-3"}');
INSERT INTO "documents" VALUES(2,'858aaf78376fe637','refund-4','Title of refund-4','095788bfdca07077',1,NULL,'{"name":"Title of refund-4"}');
INSERT INTO "documents" VALUES(2,'54604b41ee1eb441','order-2','Title of order-2','8ad61fd7b70784ef',1,NULL,'{"name":"Title of order-2"}');
INSERT INTO "documents" VALUES(2,'eeedcda8a5599430','order-1','Title of order-1','e8d8035bec3539c6',1,41,'{"name":"Title of order-1"}');
INSERT INTO "documents" VALUES(2,'3f0f0d868d6c355e','order-0','Title of order-0','a832ed4dcec3f916',1,41,'{"name":"Title of order-0"}');
INSERT INTO "documents" VALUES(2,'a14317f857464e41','order-3','Title of order-3','2a08473918de0399',1,NULL,'{"name":"Title of order-3"}');
INSERT INTO "documents" VALUES(2,'4dd9a96a0cb9a07b','order-4','Title of order-4','480ff63067b343d2',1,NULL,'{"name":"Title of order-4"}');
INSERT INTO "documents" VALUES(2,'11b9e2c62611c05e','retired-2','Title of retired-2','e880f9e27149d1fa',1,3,'{"name":"Title of retired-2"}');
INSERT INTO "documents" VALUES(2,'782fc21cb81dbc3b','retired-1','Title of retired-1','fd4a22289bfb5ca1',1,3,'{"name":"Title of retired-1"}');
INSERT INTO "documents" VALUES(2,'5e60b0e4c086fe51','retired-0','Title of retired-0','a1a0f07cdc5e49f9',1,3,'{"name":"Title of retired-0"}');
INSERT INTO "documents" VALUES(2,'80f0547a57855edd','retired-3','Title of retired-3','dcada112760c678c',1,3,'{"name":"Title of retired-3"}');
INSERT INTO "documents" VALUES(2,'6b41b41fd1e66591','retired-4','Title of retired-4','7e818938ee3429db',1,3,'{"name":"Title of retired-4"}');
INSERT INTO "documents" VALUES(2,'246fdc4e6f351784','tax-2','Title of tax-2','09e2419a5c92b2f2',1,NULL,'{"name":"Title of tax-2"}');
INSERT INTO "documents" VALUES(2,'a11d115d2b202d5e','tax-1','Title of tax-1','0cded4f64d3c5b13',1,NULL,'{"name":"Title of tax-1"}');
INSERT INTO "documents" VALUES(2,'66ce048924ff79aa','tax-0','Title of tax-0','64f6dd75c932fe9d',1,NULL,'{"name":"Title of tax-0"}');
INSERT INTO "documents" VALUES(2,'b00a8cd9509ea0d2','tax-3','Title of tax-3','e319acebef80673e',1,NULL,'{"name":"Title of tax-3"}');
INSERT INTO "documents" VALUES(2,'5bdf2d13fb51f053','tax-4','Title of tax-4','6f4febb98d06804f',1,NULL,'{"name":"Title of tax-4"}');
INSERT INTO "documents" VALUES(1,'5e14510d11c3de0a','alarm-2','Title of alarm-2','85e5b529dafdebc5',2,NULL,'{"name":"Title of alarm-2"}');
INSERT INTO "documents" VALUES(1,'3de6cc627986f5af','alarm-1','Title of alarm-1','cebec391b2f91daa',2,42,'{"name":"Title of alarm-1"}');
INSERT INTO "documents" VALUES(1,'4ee1aa985113d459','alarm-0','Title of alarm-0','40247cf157d75019',2,42,'{"name":"Title of alarm-0"}');
INSERT INTO "documents" VALUES(1,'f12822b8cff3429e','alarm-3','Title of alarm-3','e308b26d36cc51a2',2,NULL,'{"name":"Title of alarm-3"}');
INSERT INTO "documents" VALUES(1,'9307c903ecba843b','alarm-4','Title of alarm-4','0d16f94ba885c248',2,NULL,'{"name":"Title of alarm-4"}');
INSERT INTO "documents" VALUES(1,'c41c04749a043d03','cart-2','Title of cart-2','2e23c952554c70f1',2,NULL,'{"name":"Title of cart-2"}');
INSERT INTO "documents" VALUES(1,'de1739580c24536e','cart-1','Title of cart-1','e36cdc6e663c7278',2,42,'{"name":"Title of cart-1"}');
INSERT INTO "documents" VALUES(1,'0af2bbe92e107c7f','cart-0','Title of cart-0','0326b0e4b2c136ac',2,42,'{"name":"Title of cart-0"}');
INSERT INTO "documents" VALUES(1,'2f52498060897651','cart-3','Title of cart-3','1195036cb728cf13',2,NULL,'{"name":"Title of cart-3"}');
INSERT INTO "documents" VALUES(1,'a6fb82044a698fc8','cart-4','Title of cart-4','b32a440344c1782e',2,NULL,'{"name":"Title of cart-4"}');
INSERT INTO "documents" VALUES(1,'f78e641b339610ac','bill-2','Title of bill-2','9825f2fc45b61b39',2,NULL,'{"name":"Title of bill-2"}');
INSERT INTO "documents" VALUES(1,'cade94ed8df3b1b3','bill-1','Title of bill-1','0443868cd9fa9e41',2,42,'{"name":"Title of bill-1"}');
INSERT INTO "documents" VALUES(1,'e8bd6ddd32947ff5','bill-0','Title of bill-0','35f9e23de2cbfa8c',2,42,'{"name":"Title of bill-0"}');
INSERT INTO "documents" VALUES(1,'658075b695db907e','bill-3','Title of bill-3','acd3da735cca3046',2,NULL,'{"name":"Title of bill-3"}');
INSERT INTO "documents" VALUES(1,'9e6e63871e283a6e','bill-4','Title of bill-4','c84758fdb727d724',2,NULL,'{"name":"Title of bill-4"}');
INSERT INTO "documents" VALUES(1,'1acaab05c480adcf','email-2','Title of email-2','b88268d0e6a95350',2,NULL,'{"name":"Title of email-2"}');
INSERT INTO "documents" VALUES(1,'e8420c12ab303d24','email-1','Title of email-1','9bb75862adb8dd76',2,42,'{"name":"Title of email-1"}');
INSERT INTO "documents" VALUES(1,'a8c3a5cce9f170b6','email-0','Title of email-0','b0c42a5c25c0cd7e',2,42,'{"name":"Title of email-0"}');
INSERT INTO "documents" VALUES(1,'58ccb03af80ce51a','email-3','Title of email-3','49e1b411a58132e3',2,NULL,'{"name":"Title of email-3"}');
INSERT INTO "documents" VALUES(1,'42990605f68673d3','email-4','Title of email-4','5c971f69b1a01df8',2,NULL,'{"name":"Title of email-4"}');
INSERT INTO "documents" VALUES(1,'b8988762270cb853','gift-2','Title of gift-2','9f98dceaf6c8d9ab',2,NULL,'{"name":"Title of gift-2"}');
INSERT INTO "documents" VALUES(1,'c0e510efac07ec11','gift-1','Title of gift-1','b2fc7e14a975cd63',2,42,'{"name":"Title of gift-1"}');
INSERT INTO "documents" VALUES(1,'e60ea90f3ec2c747','gift-0','Title of gift-0','869e3ac0c75197b4',2,42,'{"name":"Title of gift-0"}');
INSERT INTO "documents" VALUES(1,'a02f060e0e1ea12c','gift-3','Title of gift-3','700f23c1490f79f4',2,NULL,'{"name":"Title of gift-3"}');
INSERT INTO "documents" VALUES(1,'3147ccdbf8e6bf52','gift-4','Title of gift-4','3ecfdf9929f4ab64',2,NULL,'{"name":"Title of gift-4"}');
INSERT INTO "documents" VALUES(1,'85954dcba6a4c6d7','invoice-2','Title of invoice-2','a5c66f8f895b9217',2,NULL,'{"name":"Title of invoice-2"}');
INSERT INTO "documents" VALUES(1,'09811f1acd9f9a42','invoice-1','Title of invoice-1','aa9e118d3f69b707',2,42,'{"name":"Title of invoice-1"}');
INSERT INTO "documents" VALUES(1,'227750f68160f1f4','invoice-0','Title of invoice-0','e5e5b06b16f5bf47',2,42,'{"name":"Title of invoice-0"}');
INSERT INTO "documents" VALUES(1,'5c8d1b8fab33f94a','invoice-3','Title of invoice-3','c1ce44e802fb48d6',2,NULL,'{"name":"Title of invoice-3"}');
INSERT INTO "documents" VALUES(1,'617abea975f79c16','invoice-4','Title of invoice-4','d21e9a15d4e3fcdf',2,NULL,'{"name":"Title of invoice-4"}');
INSERT INTO "documents" VALUES(1,'872d2c200cc42961','login-2','Title of login-2','e6252c8b817ecdbd',2,NULL,'{"name":"Title of login-2"}');
INSERT INTO "documents" VALUES(1,'5369ee9d54a52945','login-1','Title of login-1','19917fa18be31a51',2,42,'{"name":"Title of login-1"}');
INSERT INTO "documents" VALUES(1,'87e0fd1965a6d97e','login-0','Title of login-0','a751ca8702bf2a78',2,42,'{"name":"Title of login-0"}');
INSERT INTO "documents" VALUES(1,'84927a800a10a035','login-3','Title of login-3','f8f92792ad47c68f',2,NULL,'{"name":"Title of login-3"}');
INSERT INTO "documents" VALUES(1,'9071aaa6eedf7e83','login-4','Title of login-4','007882cb9c9caef9',2,NULL,'{"name":"Title of login-4"}');
INSERT INTO "documents" VALUES(1,'54604b41ee1eb441','order-2','Title of order-2','8ad61fd7b70784ef',2,NULL,'{"name":"Title of order-2"}');
INSERT INTO "documents" VALUES(1,'eeedcda8a5599430','order-1','Title of order-1','e8d8035bec3539c6',2,42,'{"name":"Title of order-1"}');
INSERT INTO "documents" VALUES(1,'3f0f0d868d6c355e','order-0','Title of order-0','a832ed4dcec3f916',2,42,'{"name":"Title of order-0"}');
INSERT INTO "documents" VALUES(1,'a14317f857464e41','order-3','Title of order-3','2a08473918de0399',2,NULL,'{"name":"Title of order-3"}');
INSERT INTO "documents" VALUES(1,'4dd9a96a0cb9a07b','order-4','Title of order-4','480ff63067b343d2',2,NULL,'{"name":"Title of order-4"}');
INSERT INTO "documents" VALUES(1,'246fdc4e6f351784','tax-2','Title of tax-2','09e2419a5c92b2f2',2,NULL,'{"name":"Title of tax-2"}');
INSERT INTO "documents" VALUES(1,'a11d115d2b202d5e','tax-1','Title of tax-1','0cded4f64d3c5b13',2,NULL,'{"name":"Title of tax-1"}');
INSERT INTO "documents" VALUES(1,'66ce048924ff79aa','tax-0','Title of tax-0','64f6dd75c932fe9d',2,NULL,'{"name":"Title of tax-0"}');
INSERT INTO "documents" VALUES(1,'b00a8cd9509ea0d2','tax-3','Title of tax-3','e319acebef80673e',2,NULL,'{"name":"Title of tax-3"}');
INSERT INTO "documents" VALUES(1,'5bdf2d13fb51f053','tax-4','Title of tax-4','6f4febb98d06804f',2,NULL,'{"name":"Title of tax-4"}');
INSERT INTO "documents" VALUES(1,'cdeb2961b39adaee','refund-2','Title of refund-2','f320c842516f5f75',2,NULL,'{"name":"Title of refund-2"}');
INSERT INTO "documents" VALUES(1,'9c018ca5c502f8b5','refund-1','Title of refund-1','f13c1cc4fd85f13d',2,NULL,'{"name":"Title of refund-1"}');
INSERT INTO "documents" VALUES(1,'d9eeda017c6d7322','refund-0','Title of refund-0','0000c00ab31836a1',2,NULL,'{"name":"Title of refund-0"}');
INSERT INTO "documents" VALUES(1,'b5324a060ab249bf','refund-3','Title of refund-3','a6c91ec2c2b1a1f6',2,NULL,'{"name":"Title of refund-3"}');
INSERT INTO "documents" VALUES(1,'858aaf78376fe637','refund-4','Title of refund-4','095788bfdca07077',2,NULL,'{"name":"Title of refund-4"}');
CREATE TABLE incidents (
	id TEXT NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	run_id INTEGER NOT NULL, 
	alert TEXT NOT NULL, 
	resolution TEXT NOT NULL, 
	ended_at DATETIME, 
	baseline_run INTEGER, 
	measure TEXT, rule_id INTEGER, incident_id TEXT DEFAULT '' NOT NULL, began_at DATETIME, deploy TEXT, covers TEXT DEFAULT '[]' NOT NULL, recovered_at DATETIME, stated_cause TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "incidents" VALUES('babc606a0c7d46db',1,'2025-03-03 01:00:00.000000',2,'{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"critical","rule":"never(leak)"},"annotations":{"summary":"answers: never(leak) is breached by 1 hit","description":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5.\nCheck the filter or permission that should keep these hits out, and the field that it reads.\nWorst: \"tax\" (1).\nFirst breached 2025-03-03 01:00:00 UTC.","value":"1","threshold":"0","cause":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5."},"starts_at":"2025-03-03T01:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/babc606a0c7d46db","worsenings":0}','',NULL,NULL,'leak',19,'babc606a0c7d46db','2025-03-03 01:00:00.000000',NULL,'[]',NULL,'flagged_hits');
INSERT INTO "incidents" VALUES('eec6d813e1db7846',2,'2025-03-03 12:00:00.000000',23,'{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 10 of 10 queries failed or were answered in part (limit 5%)","description":"stage candidates: database: no such table: docs, for 10 queries: alarm, bill, cart and 7 more\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/eec6d813e1db7846","worsenings":0}','help: the retriever answers again','2025-03-03 14:00:00.000000',NULL,NULL,NULL,'eec6d813e1db7846','2025-03-03 11:00:00.000000',NULL,'[]','2025-03-03 13:00:00.000000',NULL);
INSERT INTO "incidents" VALUES('cebddde654daa923',1,'2025-03-03 12:00:00.000000',24,'{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"answers","severity":"critical"},"annotations":{"summary":"answers: 10 of 10 queries failed or were answered in part (limit 5%)","description":"database: no such table: docs, for 10 queries: alarm, bill, cart and 7 more\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/cebddde654daa923","worsenings":0}','answers: the retriever answers again','2025-03-03 14:00:00.000000',NULL,NULL,NULL,'cebddde654daa923','2025-03-03 11:00:00.000000',NULL,'[]','2025-03-03 13:00:00.000000',NULL);
INSERT INTO "incidents" VALUES('bc135b530a2a0933',1,'2025-03-03 16:00:00.000000',32,'{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"warning","rule":"no_regression"},"annotations":{"summary":"answers: the answers have changed","description":"Mostly the same documents come in another order for 10 of 10 queries.\nCheck for a change of boosts, field weights or reranker.\nThe answers hold 100% of their normal results: when it began, 30% of the pairs of top results changed places.\nFirst breached 2025-03-03 15:00:00 UTC.\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor answers --run 32","value":"1","cause":"Mostly the same documents come in another order for 10 of 10 queries."},"starts_at":"2025-03-03T16:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/bc135b530a2a0933","worsenings":0}','answers: no_regression is resolved because the change was accepted: meant','2027-01-04 15:46:30.317932',28,'overlap',17,'bc135b530a2a0933','2025-03-03 15:00:00.000000',NULL,'[]',NULL,NULL);
INSERT INTO "incidents" VALUES('0dbd020a3a3c74d5',2,'2025-03-03 22:00:00.000000',43,'{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by shard"},"annotations":{"summary":"help: precision@3 is 0.333 for shard=first, expected >= 0.9 (mean recall@3 is 0.467)","description":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding. If a document was removed on purpose, list it under `retired`.\nSince run 39, precision@3 went from 1.000 to 0.333: of 8 queries, 8 worse and 0 better.\nStage candidates did not pass on 16 of the 16 relevant results that left or fell, so no later stage could return them.\nIt began in run 41, 2025-03-03 21:00 UTC.\nGone: alarm-0, bill-0, cart-0, email-0, gift-0, invoice-0, login-0, order-0, alarm-1, bill-1 and 6 more.\n\"alarm\": 1.00 -> 0.33 (alarm-0 was rank 1, now not returned; alarm-1 was rank 2, now not returned; alarm-3, unjudged, moved to rank 2)\n\"bill\": 1.00 -> 0.33 (bill-0 was rank 1, now not returned; bill-1 was rank 2, now not returned; bill-3, unjudged, moved to rank 2)\n\"cart\": 1.00 -> 0.33 (cart-0 was rank 1, now not returned; cart-1 was rank 2, now not returned; cart-3, unjudged, moved to rank 2)\nThese figures cover only shard=first.\nBreached by shard: first (0.333).\nAlso among the worst: \"email\" (0.333), \"gift\" (0.333).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query alarm --live","value":"0.333333","threshold":"0.9","cause":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0}','',NULL,39,'precision@3',8,'0dbd020a3a3c74d5','2025-03-03 21:00:00.000000','{"deployed_at":"2025-03-03T20:30:00Z","label":"v2.1","monitor":"help"}','[{"shard":["first"]}]',NULL,NULL);
INSERT INTO "incidents" VALUES('8e10e6072a61a026',2,'2025-03-03 22:00:00.000000',43,'{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"ranking"},"annotations":{"summary":"help: the results have regressed for shard=first, and ndcg@10 is 0.21","description":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding. If a document was removed on purpose, list it under `retired`.\nSince run 39, precision@3 went from 1.000 to 0.333: of 8 queries, 8 worse and 0 better.\nStage candidates did not pass on 16 of the 16 relevant results that left or fell, so no later stage could return them.\nIt began in run 41, 2025-03-03 21:00 UTC.\nGone: alarm-0, bill-0, cart-0, email-0, gift-0, invoice-0, login-0, order-0, alarm-1, bill-1 and 6 more.\n\"alarm\": 1.00 -> 0.33 (alarm-0 was rank 1, now not returned; alarm-1 was rank 2, now not returned; alarm-3, unjudged, moved to rank 2)\n\"bill\": 1.00 -> 0.33 (bill-0 was rank 1, now not returned; bill-1 was rank 2, now not returned; bill-3, unjudged, moved to rank 2)\n\"cart\": 1.00 -> 0.33 (cart-0 was rank 1, now not returned; cart-1 was rank 2, now not returned; cart-3, unjudged, moved to rank 2)\nThese figures cover only shard=first.\nndcg@10 is 0.21 against a usual 1: when it began, 16 top results vanished, and 0 arrived.\nAlso among the worst: \"email\" (0.21), \"gift\" (0.21).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query alarm --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help --run 43","value":"0.210002","cause":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0}','',NULL,39,'precision@3',9,'0dbd020a3a3c74d5','2025-03-03 21:00:00.000000','{"deployed_at":"2025-03-03T20:30:00Z","label":"v2.1","monitor":"help"}','[{"shard":["first"]}]',NULL,NULL);
INSERT INTO "incidents" VALUES('671c24c767c857b6',1,'2025-03-03 22:00:00.000000',44,'{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"error","rule":"coverage@3"},"annotations":{"summary":"answers: coverage@3 is 0.2, expected >= 0.9","description":"16 documents are gone from every result, 8 of them relevant (\"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\" and 5 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding.\nSince run 40, coverage@3 went from 1.000 to 0.200: of 10 queries, 8 worse and 0 better.\nIt began in run 42, 2025-03-03 21:00 UTC.\nGone: \"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\", \"email0a email0b email0c email0d email0e em...\", \"gift0a gift0b gift0c gift0d gift0e gift0f ...\", \"invoice0a invoice0b invoice0c invoice0d in...\", \"login0a login0b login0c login0d login0e lo...\", \"order0a order0b order0c order0d order0e or...\", \"alarm1a alarm1b alarm1c alarm1d alarm1e al...\", \"bill1a bill1b bill1c bill1d bill1e bill1f ...\" and 6 more.\n\"alarm\": 1.00 -> 0.00 (missing: \"alarm0a alarm0b alarm0c alarm0d alarm0e alarm0f alarm0g alarm0h alarm0i alarm0j\")\n\"bill\": 1.00 -> 0.00 (missing: \"bill0a bill0b bill0c bill0d bill0e bill0f bill0g bill0h bill0i bill0j\")\n\"cart\": 1.00 -> 0.00 (missing: \"cart0a cart0b cart0c cart0d cart0e cart0f cart0g cart0h cart0i cart0j\")\nAlso among the worst: \"email\" (0), \"gift\" (0).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor answers --query alarm --live","value":"0.2","threshold":"0.9","cause":"16 documents are gone from every result, 8 of them relevant (\"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\" and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/671c24c767c857b6","worsenings":0}','',NULL,40,'coverage@3',16,'671c24c767c857b6','2025-03-03 21:00:00.000000','{"deployed_at":"2025-03-03T20:30:00Z","label":"v2.1","monitor":"answers"}','[]',NULL,NULL);
CREATE TABLE judgment_sets (
	id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (digest)
);
INSERT INTO "judgment_sets" VALUES(1,'c39d47a568ff1c035a08a2a9e9dd5879',X'78016DD2C18AC3201006E07799735AD2EECD5709657113D3158CB293A41442DE7DD571A61EBC64E6E7970F851CF0B71BB46605350CA09DC6053A9E07ACBF1A2750305B5C3738BB83AA4B0FEAEBDA9783971BA8FB27DD41DDAEFDF9E806F8B1CE458E464B4B8D6039B09543458D1AB748D16851A9112A07A672A828B3689BAE55660BCB95689498A354794F3BA7ABD16869A9112C07B672A828EB5FC18E266AB2B5C0528AC99959CE95ECC2D3FAE896D952732526251629555EC0C960F4CA6C79B9128F127B942A0FCDBCFB2982BC7CC4D58C2156E9EFA352CC12192DB15237FD8E64FE36BDD808967696D25E3168368B866E57B62657CE09C99959CE4C3FD2739D7969BF7DCF1816507E77EEFC07795614B3');
INSERT INTO "judgment_sets" VALUES(2,'a2fc40931978b30e0f97b4ea954f9eae',X'78014DD3CB8EE2301005D05F69659D056B7E05A1911F65BB46217487805A42FCFBD4E3DA934D9DAB7254854CF29E7E9EB4313DA6F3E53285256CB769EEBE3FF3FB739D2F53E46591B633BA296CBB749DD1A55B607D188E7EE5A24F3BA3CBEBEBCE89E460A471B6DC2BAF720247FFBE65DAA40F477FA3F25CB31CF4304EF6F02B6DABDEBBEA430BBDC2BAFF29DBFD369DD7E7B2CCD377783C42D5DB78E312C6B59CC2975DCF29C20433245860850D32FC3BCD252C0FBACA8FB01BD5151A6483119DE464879CE254A739EC1C07DB9FA28335C860233AC9C90E39C5A94E73D8390EF6BF55275B92D16E84096648B0C00A1B6478DC61EF88AED0201B8CE824273BE414A73ACD61E738B8BF633A1B59C6F714474A23E59168A432521DA98DC4231D37FB3BAC7B2DC95637C20433245860850D323CEEF0EF417758921D6E84096648B0C00A1B6478DC814F4B9778942D08B187D443EE817A283DD41E5A0FDCC3719D7EB2BA4B94455AA3D564355B25ABC56AB5DAACB2D5FFD33EFACDEFBC519691F2ED2DFCA2E9BC6F4FFAFC03641EB84C');
INSERT INTO "judgment_sets" VALUES(3,'79e825a70ba795ef18f7502bb6ab6dfc',X'78016DD2C18AC3201006E07799735AD2EECD5709657113D3158CB226298590775F9D71A61EBCF49F9FBF7C78C8017FBB89D6ACA08601B4D371818EF380F557C70914CC36AE1B9CDD41D3A507F575EDCB1F2F3750F74FBB83BA5DFBF3D10DF0639D4B1C454BCB8B6058D8C25251A38E5BA2285A545E84C2C214968A328BB6F959255B184EA251638E5AE53DED9C9F46D1D2F2221816B6B05494F5AF60479334B95A6019C5E4CE2CF74A76E1697D724BB6549CC4A4C622B5CA0B71323179255B1E4EE251638F5AE54533EF7E4A201F1F7135634853FEFA6814B354464BADD44DBF1389BF4D2F2D82E59BA57C33F3C86F72E6A5FDF63DC7B080F2BB73E73F72AAF82D');
CREATE TABLE latencies (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	packed BLOB NOT NULL, reported BLOB, 
	PRIMARY KEY (series_id, run_id)
);
INSERT INTO "latencies" VALUES(2,1,X'2A165816FE1D3B1BA41650141C0ED9191316300CBA0D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C4B1B5B5008C341105');
INSERT INTO "latencies" VALUES(1,1,X'2A165816FE1D3B1BA41650141C0ED9191316300CBA0D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C4B1B5B5008C341105');
INSERT INTO "latencies" VALUES(12,2,X'1019A0184D13951393111E1A3718B418AE1AD90C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,3,X'CB19C81246179B12E6170A170A0E79190115050D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,3,X'CB19C81246179B12E6170A170A0E79190115050D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,4,X'FF12DA148A14F30D040B4115F11410193D190716',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,5,X'B21A021A82189E14BA12D3187813620FF9157E15',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,5,X'B21A021A82189E14BA12D3187813620FF9157E15',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,6,X'1414F712931977144B163318B91F7B113A0D5013',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,7,X'B317D412F01443155D1D6D11D80C74161D13BE0D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,7,X'B317D412F01443155D1D6D11D80C74161D13BE0D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,8,X'8E14B01DB618E21E361845105919E70F190D2A14',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,9,X'051D8A15DF18D81BB00C9F178E195215460BA80C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,9,X'051D8A15DF18D81BB00C9F178E195215460BA80C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,10,X'4419751823198319E617F0178E184214B011AB14',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,11,X'FE1A2812D11A24121F1625185214330C7218540D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,11,X'FE1A2812D11A24121F1625185214330C7218540D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,12,X'FC12191C2318641E062091143217CB1C480FA514',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,13,X'E617891B4A1B91147615A41352185D1784189F11',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,13,X'E617891B4A1B91147615A41352185D1784189F11',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,14,X'90192010861CDF152714071A2E144F13CB12B216',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,15,X'F3165C1AA01A881510189217D5121919E712DD12',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,15,X'F3165C1AA01A881510189217D5121919E712DD12',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,16,X'3F198419FD15E8151E160D133A10E2190E13D70C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,17,X'921AF919D20C4812F3158D17E4103418F30B4412',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,17,X'921AF919D20C4812F3158D17E4103418F30B4412',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,18,X'EA121316D6109819DC177A1C2411CC12A813500D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,19,X'E618B3196B1AEB1A3617591970182B0E5313A813',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,19,X'E618B3196B1AEB1A3617591970182B0E5313A813',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,20,X'5815E015691BA61BE5194917140DCA153B163C16',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,21,X'007E007E007E007E007E007E007E007E007E007E',NULL);
INSERT INTO "latencies" VALUES(1,21,X'007E007E007E007E007E007E007E007E007E007E',NULL);
INSERT INTO "latencies" VALUES(12,22,X'007E007E007E007E007E007E007E007E007E007E',NULL);
INSERT INTO "latencies" VALUES(2,23,X'007E007E007E007E007E007E007E007E007E007E',NULL);
INSERT INTO "latencies" VALUES(1,23,X'007E007E007E007E007E007E007E007E007E007E',NULL);
INSERT INTO "latencies" VALUES(12,24,X'007E007E007E007E007E007E007E007E007E007E',NULL);
INSERT INTO "latencies" VALUES(2,25,X'9A155C172B17A5168419F0196A16C216571A0413',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,25,X'9A155C172B17A5168419F0196A16C216571A0413',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,26,X'F1112115D919D2110311A814EE1A171B8D1C3414',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,27,X'D0158C1CE01C76115E1A231C331D39129317FB0C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,27,X'D0158C1CE01C76115E1A231C331D39129317FB0C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,28,X'811857197715461587163D18AE1852184C145211',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,29,X'AF1C9A140F11871CB918A6140A1578113019CC12',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,29,X'AF1C9A140F11871CB918A6140A1578113019CC12',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,30,X'E1170C19031C021C581B321B6A16F71A4017000F',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,31,X'511DA41C2F18990DED1C5C13B60E72151B149D16',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,31,X'511DA41C2F18990DED1C5C13B60E72151B149D16',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,32,X'091C9A16041E4A190F0EFF13B00BBE1AA816D914',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,33,X'9D12E11070102D158B0BC50B312055194F121810',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,33,X'9D12E11070102D158B0BC50B312055194F121810',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,34,X'501B43151D1B1119FD0CB1134719FD0F190FD90A',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,35,X'7F1D1919A3122E1D14095D122B1045086D14910B',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,35,X'7F1D1919A3122E1D14095D122B1045086D14910B',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,36,X'70197819C219E9149D15E9135F0F6416600DEC11',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,37,X'D11CD212F71892104815C409E9129E189F13150A',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,37,X'D11CD212F71892104815C409E9129E189F13150A',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,38,X'8B1400141518A312E216A4185012261A86145B0C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,39,X'AC1CA31DCF1C9B1C75180311AE15AB167B133C0A',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,39,X'AC1CA31DCF1C9B1C75180311AE15AB167B133C0A',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,40,X'341878181319BE10F418B611D7154216020CD610',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,41,X'A31DC31573199611A7182D19221591166D189813',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,41,X'A31DC31573199611A7182D19221591166D189813',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,42,X'DD1AA91D7511751C2718FB1888145E0EDB148415',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,43,X'351B2A14021DCF164B1AEE0CBB114F1A8416690D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,43,X'351B2A14021DCF164B1AEE0CBB114F1A8416690D',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,44,X'A61A7F18781141194A1097167B14810C7B0D9614',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(2,45,X'52196320AD118820EB1CB20EBA1290191E0E531C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(1,45,X'52196320AD118820EB1CB20EBA1290191E0E531C',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
INSERT INTO "latencies" VALUES(12,46,X'CF1962165212DA15D117781822197D13111C9E1A',X'789CAB562A4BCC294D2D56B2AA562A4A2D29CA0431A30DF40C7488C0B1B5B5004C6A104B');
CREATE TABLE leases (
	name TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	note TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "leases" VALUES('replica/daemon','daemon',1.79907760504501557348e+09,'{"loaded_at":"2027-01-04T15:46:29.211587Z","fingerprints":{"help":"09af128f16703344","answers":"cc0614ca32f8b964"},"alert_keys":{"help":["RetrievalSLOBreach/critical:precision@3 by shard","RetrievalRuleUndecided/p95(latency)","RetrievalSLOBreach/critical:p95(latency)","RetrievalSLOBreach/warning:ranking","RetrieverUnavailable/","RetrievalRatingsNeeded/","RetrievalQueriesFailing/","RetrievalJudgmentsDegraded/","RetrievalErrorBudgetAtRisk/precision@3 by shard","RetrievalRuleUndecided/precision@3 by shard","RetrievalRuleUndecided/ranking"],"answers":["RetrievalSLOBreach/error:coverage@3","RetrievalRuleUndecided/no_regression","RetrievalSLOBreach/warning:no_regression","RetrieverUnavailable/","RetrievalRuleUndecided/coverage@3","RetrievalRatingsNeeded/","RetrievalRuleUndecided/stays_fresh","RetrievalRuleUndecided/never(leak)","RetrievalQueriesFailing/","RetrievalJudgmentsDegraded/","RetrievalSLOBreach/critical:never(leak)","RetrievalSLOBreach/warning:stays_fresh"]},"retrievers":{"help":"dfce1ceeee636b35","answers":"1a086dc507f51115"}}');
CREATE TABLE live_sources (
	monitor_id INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	version TEXT NOT NULL, 
	size INTEGER NOT NULL, 
	fetched_at DATETIME NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (monitor_id, source), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "live_sources" VALUES(1,'38c6f2eb71ab385b','3fcf1f7ac17ce3a1eda287eaa3194dc3e809b3180893e7da628d651b315564d2',20,'2025-03-03 01:00:00.000000',X'78015DD0CD4EC3301004E0574139F7D033AF8238F8676D2F4A5B485B0442BC3BCECED8687BD96F34953A495E7E968FBB6CDFCBF312D6B09D96C3F21EAED750E53AAA6378B29F8E91269AA9D0422B6D54E9DBF27BF89F8BBAAE7E6D6FFA98114102190828A0820614F88D14B69BDFD89BBE6144904006020AA8A001057E434E411F5EC4AABE02234D3453A18556DAA8523F57B53CBCD2DEF43123820432105040050D28F01B7AFEBC6812FFE558F6A591E24C69A63C93CC5466AA33B5997426FF10EBA5EAD93F8255FD0160A489662AB4D04A1B55EAE72E5B96CDCF59D5E760A489662AB4D04A1B55EAE73629F773F67BE8FA20431C218D90479011CA08758436828EE0976FE1CBCFF6A26FEE37DA4D76B35DB15BEC56BBCDAEDAED7FFCFA07DCFB7601');
CREATE TABLE means (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (series_id, run_id)
)
 WITHOUT ROWID

;
INSERT INTO "means" VALUES(3,1,1.0);
INSERT INTO "means" VALUES(3,3,1.0);
INSERT INTO "means" VALUES(3,5,1.0);
INSERT INTO "means" VALUES(3,7,1.0);
INSERT INTO "means" VALUES(3,9,1.0);
INSERT INTO "means" VALUES(3,11,1.0);
INSERT INTO "means" VALUES(3,13,1.0);
INSERT INTO "means" VALUES(3,15,1.0);
INSERT INTO "means" VALUES(3,17,1.0);
INSERT INTO "means" VALUES(3,19,1.0);
INSERT INTO "means" VALUES(3,25,1.0);
INSERT INTO "means" VALUES(3,27,1.0);
INSERT INTO "means" VALUES(3,29,1.0);
INSERT INTO "means" VALUES(3,31,1.0);
INSERT INTO "means" VALUES(3,33,1.0);
INSERT INTO "means" VALUES(3,35,1.0);
INSERT INTO "means" VALUES(3,37,1.0);
INSERT INTO "means" VALUES(3,39,1.0);
INSERT INTO "means" VALUES(3,41,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(3,43,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(3,45,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(4,1,1.0);
INSERT INTO "means" VALUES(4,3,1.0);
INSERT INTO "means" VALUES(4,5,1.0);
INSERT INTO "means" VALUES(4,7,1.0);
INSERT INTO "means" VALUES(4,9,1.0);
INSERT INTO "means" VALUES(4,11,1.0);
INSERT INTO "means" VALUES(4,13,1.0);
INSERT INTO "means" VALUES(4,15,1.0);
INSERT INTO "means" VALUES(4,17,1.0);
INSERT INTO "means" VALUES(4,19,1.0);
INSERT INTO "means" VALUES(4,25,1.0);
INSERT INTO "means" VALUES(4,27,1.0);
INSERT INTO "means" VALUES(4,29,1.0);
INSERT INTO "means" VALUES(4,31,1.0);
INSERT INTO "means" VALUES(4,33,1.0);
INSERT INTO "means" VALUES(4,35,1.0);
INSERT INTO "means" VALUES(4,37,1.0);
INSERT INTO "means" VALUES(4,39,1.0);
INSERT INTO "means" VALUES(4,41,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(4,43,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(4,45,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(5,1,7.89998004246035723241e-01);
INSERT INTO "means" VALUES(5,3,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,5,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,7,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,9,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,11,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,13,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,15,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,17,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,19,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,25,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,27,7.89998004246035834263e-01);
INSERT INTO "means" VALUES(5,29,1.0);
INSERT INTO "means" VALUES(5,31,1.0);
INSERT INTO "means" VALUES(5,33,1.0);
INSERT INTO "means" VALUES(5,35,1.0);
INSERT INTO "means" VALUES(5,37,1.0);
INSERT INTO "means" VALUES(5,39,1.0);
INSERT INTO "means" VALUES(5,41,3.68001596603171221566e-01);
INSERT INTO "means" VALUES(5,43,3.68001596603171221566e-01);
INSERT INTO "means" VALUES(5,45,3.68001596603171221566e-01);
INSERT INTO "means" VALUES(6,1,1.0);
INSERT INTO "means" VALUES(7,1,1.0);
INSERT INTO "means" VALUES(7,3,1.0);
INSERT INTO "means" VALUES(7,5,1.0);
INSERT INTO "means" VALUES(7,7,1.0);
INSERT INTO "means" VALUES(7,9,1.0);
INSERT INTO "means" VALUES(7,11,1.0);
INSERT INTO "means" VALUES(7,13,1.0);
INSERT INTO "means" VALUES(7,15,1.0);
INSERT INTO "means" VALUES(7,17,1.0);
INSERT INTO "means" VALUES(7,19,1.0);
INSERT INTO "means" VALUES(7,25,1.0);
INSERT INTO "means" VALUES(7,27,1.0);
INSERT INTO "means" VALUES(7,29,1.0);
INSERT INTO "means" VALUES(7,31,1.0);
INSERT INTO "means" VALUES(7,33,1.0);
INSERT INTO "means" VALUES(7,35,1.0);
INSERT INTO "means" VALUES(7,37,1.0);
INSERT INTO "means" VALUES(7,39,1.0);
INSERT INTO "means" VALUES(7,41,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(7,43,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(7,45,4.66666666666666618557e-01);
INSERT INTO "means" VALUES(13,2,1.0);
INSERT INTO "means" VALUES(13,4,1.0);
INSERT INTO "means" VALUES(13,6,1.0);
INSERT INTO "means" VALUES(13,8,1.0);
INSERT INTO "means" VALUES(13,10,1.0);
INSERT INTO "means" VALUES(13,12,1.0);
INSERT INTO "means" VALUES(13,14,1.0);
INSERT INTO "means" VALUES(13,16,1.0);
INSERT INTO "means" VALUES(13,18,1.0);
INSERT INTO "means" VALUES(13,20,1.0);
INSERT INTO "means" VALUES(13,26,1.0);
INSERT INTO "means" VALUES(13,28,1.0);
INSERT INTO "means" VALUES(13,30,1.0);
INSERT INTO "means" VALUES(13,32,1.0);
INSERT INTO "means" VALUES(13,34,1.0);
INSERT INTO "means" VALUES(13,36,1.0);
INSERT INTO "means" VALUES(13,38,1.0);
INSERT INTO "means" VALUES(13,40,1.0);
INSERT INTO "means" VALUES(13,42,0.2);
INSERT INTO "means" VALUES(13,44,0.2);
INSERT INTO "means" VALUES(13,46,0.2);
INSERT INTO "means" VALUES(14,2,0.1);
INSERT INTO "means" VALUES(14,4,0.1);
INSERT INTO "means" VALUES(14,6,0.1);
INSERT INTO "means" VALUES(14,8,0.1);
INSERT INTO "means" VALUES(14,10,0.1);
INSERT INTO "means" VALUES(14,12,0.1);
INSERT INTO "means" VALUES(14,14,0.1);
INSERT INTO "means" VALUES(14,16,0.1);
INSERT INTO "means" VALUES(14,18,0.1);
INSERT INTO "means" VALUES(14,20,0.1);
INSERT INTO "means" VALUES(14,26,0.1);
INSERT INTO "means" VALUES(14,28,0.1);
INSERT INTO "means" VALUES(14,30,0.1);
INSERT INTO "means" VALUES(14,32,0.1);
INSERT INTO "means" VALUES(14,34,0.1);
INSERT INTO "means" VALUES(14,36,0.1);
INSERT INTO "means" VALUES(14,38,0.1);
INSERT INTO "means" VALUES(14,40,0.1);
INSERT INTO "means" VALUES(14,42,0.1);
INSERT INTO "means" VALUES(14,44,0.1);
INSERT INTO "means" VALUES(14,46,0.1);
INSERT INTO "means" VALUES(15,2,0.0);
INSERT INTO "means" VALUES(15,4,0.0);
INSERT INTO "means" VALUES(15,6,0.0);
INSERT INTO "means" VALUES(15,8,0.0);
INSERT INTO "means" VALUES(15,10,0.0);
INSERT INTO "means" VALUES(15,12,0.0);
INSERT INTO "means" VALUES(15,14,0.0);
INSERT INTO "means" VALUES(15,16,0.0);
INSERT INTO "means" VALUES(15,18,0.0);
INSERT INTO "means" VALUES(15,20,0.0);
INSERT INTO "means" VALUES(15,26,0.0);
INSERT INTO "means" VALUES(15,28,0.0);
INSERT INTO "means" VALUES(15,30,0.0);
INSERT INTO "means" VALUES(15,32,0.0);
INSERT INTO "means" VALUES(15,34,0.0);
INSERT INTO "means" VALUES(15,36,0.0);
INSERT INTO "means" VALUES(15,38,0.0);
INSERT INTO "means" VALUES(15,40,0.0);
INSERT INTO "means" VALUES(15,42,0.0);
INSERT INTO "means" VALUES(15,44,0.0);
INSERT INTO "means" VALUES(15,46,0.0);
CREATE TABLE monitors (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	state_revision BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "monitors" VALUES(1,'answers',25,'{"latest":{"run_id":46,"started_at":"2025-03-03T23:00:00Z","duration":0.0,"counts":[10,0,0],"trigger":"schedule","judgment_set_id":2,"depths":{"":10},"partial":0,"scores":{"coverage@3":{"mean":0.2,"quantiles":{"0.0":0.0,"0.1":0.0,"0.5":0.0,"0.9":1.0,"0.95":1.0,"0.99":1.0,"1.0":1.0},"under":{"0.1":0.8,"0.25":0.8,"0.5":0.8,"0.75":0.8,"1.0":0.8}},"retries":{"mean":0.0,"quantiles":{"0.0":0.0,"0.1":0.0,"0.5":0.0,"0.9":0.0,"0.95":0.0,"0.99":0.0,"1.0":0.0},"under":{"0.1":1.0,"0.25":1.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"leak":{"mean":0.1,"quantiles":{"0.0":0.0,"0.1":0.0,"0.5":0.0,"0.9":0.09999999999999964,"0.95":0.5499999999999989,"0.99":0.9100000000000001,"1.0":1.0},"under":{"0.1":0.9,"0.25":0.9,"0.5":0.9,"0.75":0.9,"1.0":0.9}}},"latencies":{"":{"mean":0.0021306945996911963,"quantiles":{"0.0":0.0007714899984421209,"0.1":0.000899707598000532,"0.5":0.0020453635006560944,"0.9":0.0033044838997739133,"0.95":0.0036369569495946046,"0.99":0.0039029353894511586,"1.0":0.003969429999415297},"under":{}}},"rules":{"error:coverage@3":{"verdict":"breach","value":0.2,"groups":[],"reason":"","worst":[["alarm",0.0],["bill",0.0],["cart",0.0],["email",0.0],["gift",0.0]],"ceiling":1.0,"unreachable":false,"baseline_run":null,"budget":null,"event":null,"delayed":false,"faults":[0],"flagged_hits":0,"cause":null},"warning:no_regression":{"verdict":"breach","value":0.6799999999999999,"groups":[],"reason":"The answers hold 68% of their normal results: when it began, 16 top results vanished, and 0 arrived.","worst":[["alarm",0.6],["bill",0.6],["cart",0.6],["email",0.6],["gift",0.6]],"ceiling":null,"unreachable":false,"baseline_run":40,"budget":null,"event":null,"delayed":false,"faults":[2],"flagged_hits":0,"cause":null},"warning:stays_fresh":{"verdict":"pass","value":null,"groups":[],"reason":"No new document has been seen yet.","worst":[],"ceiling":null,"unreachable":false,"baseline_run":null,"budget":null,"event":null,"delayed":false,"faults":[],"flagged_hits":0,"cause":null},"critical:never(leak)":{"verdict":"breach","value":1.0,"groups":[],"reason":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5.","worst":[["tax",1.0]],"ceiling":null,"unreachable":false,"baseline_run":null,"budget":null,"event":null,"delayed":false,"faults":[],"flagged_hits":1,"cause":"flagged_hits"}},"last_success_at":"2025-03-03T23:00:00Z","judgments_digest":"a2fc40931978b30e0f97b4ea954f9eae","definitions":{"error:coverage@3":{"name":"coverage@3","expect":{"statistic":"mean","measure":["coverage",3,""],"threshold":[">=",0.9],"percentile":null,"floor":null},"severity":"error","by":null,"where":{},"fire_after":2,"clear_after":2,"labels":{"team":"search"},"runbook":null,"objective":null},"warning:no_regression":{"name":"no_regression","expect":{"statistic":"no_regression","measure":["overlap",null,""],"threshold":null,"percentile":null,"floor":null},"severity":"warning","by":null,"where":{},"fire_after":2,"clear_after":2,"labels":{"team":"search"},"runbook":null,"objective":null},"warning:stays_fresh":{"name":"stays_fresh","expect":{"statistic":"stays_fresh","measure":["overlap",null,""],"threshold":null,"percentile":null,"floor":null},"severity":"warning","by":null,"where":{},"fire_after":2,"clear_after":2,"labels":{"team":"search"},"runbook":null,"objective":null},"critical:never(leak)":{"name":"never(leak)","expect":{"statistic":"never","measure":["leak",null,""],"threshold":["<=",0.0],"percentile":null,"floor":null},"severity":"critical","by":null,"where":{},"fire_after":1,"clear_after":2,"labels":{"team":"search"},"runbook":null,"objective":null}},"fingerprint":"cc0614ca32f8b964","notes":[],"all_empty":false,"failure":""},"last_slot":"2025-03-03T23:00:00Z","recheck_at":"2027-01-04T15:46:30.317932Z","wanted":null,"spot_check":null,"requests":230,"counted_since":"2025-03-03T01:00:00Z","alerts":{"RetrieverUnavailable/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":11,"relapsed":false,"resolved_at":"2025-03-03T14:00:00Z"},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalQueriesFailing/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalJudgmentsDegraded/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":23,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalRatingsNeeded/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false],"passes":23,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalSLOBreach/error:coverage@3":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T21:00:00Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"error","rule":"coverage@3"},"annotations":{"summary":"answers: coverage@3 is 0.2, expected >= 0.9","description":"16 documents are gone from every result, 8 of them relevant (\"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\" and 5 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding.\nSince run 40, coverage@3 went from 1.000 to 0.200: of 10 queries, 8 worse and 0 better.\nIt began in run 42, 2025-03-03 21:00 UTC.\nGone: \"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\", \"email0a email0b email0c email0d email0e em...\", \"gift0a gift0b gift0c gift0d gift0e gift0f ...\", \"invoice0a invoice0b invoice0c invoice0d in...\", \"login0a login0b login0c login0d login0e lo...\", \"order0a order0b order0c order0d order0e or...\", \"alarm1a alarm1b alarm1c alarm1d alarm1e al...\", \"bill1a bill1b bill1c bill1d bill1e bill1f ...\" and 6 more.\n\"alarm\": 1.00 -> 0.00 (missing: \"alarm0a alarm0b alarm0c alarm0d alarm0e alarm0f alarm0g alarm0h alarm0i alarm0j\")\n\"bill\": 1.00 -> 0.00 (missing: \"bill0a bill0b bill0c bill0d bill0e bill0f bill0g bill0h bill0i bill0j\")\n\"cart\": 1.00 -> 0.00 (missing: \"cart0a cart0b cart0c cart0d cart0e cart0f cart0g cart0h cart0i cart0j\")\nAlso among the worst: \"email\" (0), \"gift\" (0).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor answers --query alarm --live","value":"0.2","threshold":"0.9","cause":"16 documents are gone from every result, 8 of them relevant (\"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\" and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/671c24c767c857b6","worsenings":0},"firing":"671c24c767c857b6","incident":"671c24c767c857b6","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":0.2,"runs":3,"steady":1,"spread_at":"2025-03-03T21:00:00Z","beyond":0},"notified":{},"notified_groups":{},"silenced":true,"edited_labels":null,"passing_since":null},"RetrievalRuleUndecided/coverage@3":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalRuleUndecided/no_regression":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalSLOBreach/warning:stays_fresh":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalRuleUndecided/stays_fresh":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalSLOBreach/critical:never(leak)":{"streak":{"firing":true,"unsettled":false,"recent":[true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T01:00:00Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"critical","rule":"never(leak)"},"annotations":{"summary":"answers: never(leak) is breached by 1 hit","description":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5.\nCheck the filter or permission that should keep these hits out, and the field that it reads.\nWorst: \"tax\" (1).\nFirst breached 2025-03-03 01:00:00 UTC.","value":"1","threshold":"0","cause":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5."},"starts_at":"2025-03-03T01:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/babc606a0c7d46db","worsenings":0},"firing":"babc606a0c7d46db","incident":"babc606a0c7d46db","page_key":"babc606a0c7d46db","extent":{"faults":[],"groups":[],"count":1,"score":null,"runs":21,"steady":0,"spread_at":"2025-03-03T01:00:00Z","beyond":0},"notified":{"webhook:WEBHOOK_HASH":{"receiver":"webhook","at":"2025-03-03T01:00:00Z","page":null},"pagerduty:PAGERDUTY_HASH":{"receiver":"pagerduty","at":"2025-03-03T01:00:00Z","page":{"key":"babc606a0c7d46db","incident":"babc606a0c7d46db","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"critical","rule":"never(leak)"},"annotations":{},"starts_at":"2025-03-03T01:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/babc606a0c7d46db","worsenings":0},"rules":["never(leak) (critical)"]}}},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalRuleUndecided/never(leak)":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null}},"failure_runs":{},"working_flags":[":hit.id == ''tax-4''"],"accepted_size":10,"shrunk_from":0,"source_faults":[],"shrink_accepted":false,"rule_states":{"warning:no_regression":{"window":[46],"earlier":[28],"anchors":[],"changes":0,"absent":[],"improved_at":null,"regressions":[],"found":2,"accepted":[{"number":2,"signal":"lost","evidence":"16 top results vanished, and 0 arrived","before":[40],"after":[42],"by":null,"group":"","where":{},"query_ids":[],"passes":0,"excused":false}]},"warning:stays_fresh":{"last_run":46,"changes":[28,40],"gains":0,"gained_at":null,"runs_since":21,"longest_gap":0.0,"went_back":[]},"critical:never(leak)":{"breached_run":46,"by":null,"where":{},"queries_missing":false,"further":null,"earlier":{}},"error:coverage@3":{"breached_run":46,"by":null,"where":{},"queries_missing":false,"further":{"window":[46],"earlier":[40],"anchors":[],"changes":0,"absent":[],"improved_at":null,"regressions":[{"number":1,"signal":"lost","evidence":"16 top results vanished, and 0 arrived","before":[40],"after":[42],"by":null,"group":"","where":{},"query_ids":[],"passes":0,"excused":false}],"found":1,"accepted":[]},"earlier":{}}},"baselines":{"error:coverage@3":40,"warning:stays_fresh":46,"warning:no_regression":40},"faults":{"critical:never(leak)":{"id":"f7a5f6fb497c8d8d","began":{"run_id":2,"started_at":"2025-03-03T01:00:00Z","exact":true},"cause":"flagged_hits","is_latency":false,"baseline_run":null,"measure":"leak","covers":[],"further":null},"error:coverage@3":{"id":"7729cf589d2ba360","began":{"run_id":42,"started_at":"2025-03-03T21:00:00Z","exact":true},"cause":"documents_gone","is_latency":false,"baseline_run":40,"measure":"coverage@3","covers":[],"further":null}},"rules":{"error:coverage@3":{"subject":"coverage@3","where":"","removed_at":null},"warning:no_regression":{"subject":"no_regression","where":"","removed_at":null},"warning:stays_fresh":{"subject":"stays_fresh","where":"","removed_at":null},"critical:never(leak)":{"subject":"never(leak)","where":"","removed_at":null}},"ageing":{"reference_run":40,"depth":3,"judged":10,"lost":8,"sudden":8,"rises":0,"jitter":0.0,"runs_over":0},"judge":null,"config":{"id":"recorded","retriever":"1a086dc507f51115","file":"monitor.yaml","retention":null},"overdue_at":"2025-03-04T02:15:00Z"}');
INSERT INTO "monitors" VALUES(2,'help',24,'{"latest":{"run_id":45,"started_at":"2025-03-03T23:00:00Z","duration":0.0,"counts":[10,0,0],"trigger":"schedule","judgment_set_id":3,"depths":{"candidates":10,"":10},"partial":0,"scores":{"precision@3":{"mean":0.4666666666666666,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":1.0,"0.95":1.0,"0.99":1.0,"1.0":1.0},"under":{"0.1":0.0,"0.25":0.0,"0.5":0.8,"0.75":0.8,"1.0":0.8}},"candidates.recall@10":{"mean":0.4666666666666666,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":1.0,"0.95":1.0,"0.99":1.0,"1.0":1.0},"under":{"0.1":0.0,"0.25":0.0,"0.5":0.8,"0.75":0.8,"1.0":0.8}},"ndcg@10":{"mean":0.3680015966031712,"quantiles":{"0.0":0.21000199575396408,"0.1":0.21000199575396408,"0.5":0.21000199575396408,"0.9":1.0,"0.95":1.0,"0.99":1.0,"1.0":1.0},"under":{"0.1":0.0,"0.25":0.8,"0.5":0.8,"0.75":0.8,"1.0":0.8}},"recall@3":{"mean":0.4666666666666666,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":1.0,"0.95":1.0,"0.99":1.0,"1.0":1.0},"under":{"0.1":0.0,"0.25":0.0,"0.5":0.8,"0.75":0.8,"1.0":0.8}}},"latencies":{"candidates":{"mean":0.003405897700213245,"quantiles":{"0.0":0.0003733669982466381,"0.1":0.0004051036994496826,"0.5":0.0026573135019134497,"0.9":0.008596861399928457,"0.95":0.008724906199677206,"0.99":0.008827342039476207,"1.0":0.008852950999425957},"under":{}},"":{"mean":0.003405897700213245,"quantiles":{"0.0":0.0003733669982466381,"0.1":0.0004051036994496826,"0.5":0.0026573135019134497,"0.9":0.008596861399928457,"0.95":0.008724906199677206,"0.99":0.008827342039476207,"1.0":0.008852950999425957},"under":{}}},"rules":{"critical:precision@3 by shard":{"verdict":"breach","value":0.3333333333333333,"groups":[["first","breach",0.3333333333333333],["second","pass",1.0]],"reason":"Breached for shard ''first''.","worst":[["alarm",0.3333333333333333],["bill",0.3333333333333333],["cart",0.3333333333333333],["email",0.3333333333333333],["gift",0.3333333333333333]],"ceiling":1.0,"unreachable":false,"baseline_run":null,"budget":{"compliance":0.9,"left":0.9944444444444445,"coverage":0.027777777777777776,"burn_rate":0.2,"at_risk":false},"event":null,"delayed":false,"faults":[0],"flagged_hits":0,"cause":null},"warning:ranking":{"verdict":"breach","value":0.21000199575396408,"groups":[],"reason":"ndcg@10 is 0.21 against a usual 1: when it began, 16 top results vanished, and 0 arrived.","worst":[["alarm",0.21000199575396408],["bill",0.21000199575396408],["cart",0.21000199575396408],["email",0.21000199575396408],["gift",0.21000199575396408]],"ceiling":null,"unreachable":false,"baseline_run":39,"budget":null,"event":null,"delayed":false,"faults":[1],"flagged_hits":0,"cause":null},"critical:p95(latency)":{"verdict":"pass","value":0.008724906199677208,"groups":[],"reason":"","worst":[["email",0.008852950999425957],["bill",0.00856840699998429],["gift",0.004802183000720106],["tax",0.004224522999720648],["order",0.0027164720013388433]],"ceiling":null,"unreachable":false,"baseline_run":null,"budget":null,"event":null,"delayed":false,"faults":[],"flagged_hits":0,"cause":null}},"last_success_at":"2025-03-03T23:00:00Z","judgments_digest":"79e825a70ba795ef18f7502bb6ab6dfc","definitions":{"critical:precision@3 by shard":{"name":"precision@3 by shard","expect":{"statistic":"mean","measure":["precision",3,""],"threshold":[">=",0.9],"percentile":null,"floor":null},"severity":"critical","by":"shard","where":{},"fire_after":2,"clear_after":2,"labels":{"team":"search"},"runbook":null,"objective":{"target":0.5,"window":"P30D"}},"warning:ranking":{"name":"ranking","expect":{"statistic":"no_regression","measure":["ndcg",10,""],"threshold":null,"percentile":null,"floor":null},"severity":"warning","by":null,"where":{"shard":["first"]},"fire_after":2,"clear_after":2,"labels":{"team":"search"},"runbook":null,"objective":null},"critical:p95(latency)":{"name":"p95(latency)","expect":{"statistic":"percentile","measure":["latency",null,""],"threshold":["<=",60.0],"percentile":95.0,"floor":null},"severity":"critical","by":null,"where":{},"fire_after":2,"clear_after":2,"labels":{"team":"search"},"runbook":null,"objective":null}},"fingerprint":"09af128f16703344","notes":[],"all_empty":false,"failure":""},"last_slot":"2025-03-03T23:00:00Z","recheck_at":null,"wanted":null,"spot_check":null,"requests":231,"counted_since":"2025-03-03T01:00:00Z","alerts":{"RetrieverUnavailable/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":11,"relapsed":false,"resolved_at":"2025-03-03T14:00:00Z"},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalQueriesFailing/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalJudgmentsDegraded/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":23,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalRatingsNeeded/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false],"passes":23,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalSLOBreach/critical:precision@3 by shard":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T21:00:00Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by shard"},"annotations":{"summary":"help: precision@3 is 0.333 for shard=first, expected >= 0.9 (mean recall@3 is 0.467)","description":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding. If a document was removed on purpose, list it under `retired`.\nSince run 39, precision@3 went from 1.000 to 0.333: of 8 queries, 8 worse and 0 better.\nStage candidates did not pass on 16 of the 16 relevant results that left or fell, so no later stage could return them.\nIt began in run 41, 2025-03-03 21:00 UTC.\nGone: alarm-0, bill-0, cart-0, email-0, gift-0, invoice-0, login-0, order-0, alarm-1, bill-1 and 6 more.\n\"alarm\": 1.00 -> 0.33 (alarm-0 was rank 1, now not returned; alarm-1 was rank 2, now not returned; alarm-3, unjudged, moved to rank 2)\n\"bill\": 1.00 -> 0.33 (bill-0 was rank 1, now not returned; bill-1 was rank 2, now not returned; bill-3, unjudged, moved to rank 2)\n\"cart\": 1.00 -> 0.33 (cart-0 was rank 1, now not returned; cart-1 was rank 2, now not returned; cart-3, unjudged, moved to rank 2)\nThese figures cover only shard=first.\nBreached by shard: first (0.333).\nAlso among the worst: \"email\" (0.333), \"gift\" (0.333).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query alarm --live","value":"0.333333","threshold":"0.9","cause":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0},"firing":"0dbd020a3a3c74d5","incident":"0dbd020a3a3c74d5","page_key":"0dbd020a3a3c74d5","extent":{"faults":[],"groups":["first"],"count":0,"score":0.3333333333333333,"runs":3,"steady":1,"spread_at":"2025-03-03T21:00:00Z","beyond":0},"notified":{"webhook:WEBHOOK_HASH":{"receiver":"webhook","at":"2025-03-03T22:00:00Z","page":null},"pagerduty:PAGERDUTY_HASH":{"receiver":"pagerduty","at":"2025-03-03T22:00:00Z","page":{"key":"0dbd020a3a3c74d5","incident":"0dbd020a3a3c74d5","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by shard"},"annotations":{},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0},"rules":["precision@3 by shard (critical)","ranking (warning)"]}}},"notified_groups":{"first":0},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalRuleUndecided/precision@3 by shard":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalErrorBudgetAtRisk/precision@3 by shard":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":22,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalSLOBreach/warning:ranking":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T21:00:00Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"ranking"},"annotations":{"summary":"help: the results have regressed for shard=first, and ndcg@10 is 0.21","description":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding. If a document was removed on purpose, list it under `retired`.\nSince run 39, precision@3 went from 1.000 to 0.333: of 8 queries, 8 worse and 0 better.\nStage candidates did not pass on 16 of the 16 relevant results that left or fell, so no later stage could return them.\nIt began in run 41, 2025-03-03 21:00 UTC.\nGone: alarm-0, bill-0, cart-0, email-0, gift-0, invoice-0, login-0, order-0, alarm-1, bill-1 and 6 more.\n\"alarm\": 1.00 -> 0.33 (alarm-0 was rank 1, now not returned; alarm-1 was rank 2, now not returned; alarm-3, unjudged, moved to rank 2)\n\"bill\": 1.00 -> 0.33 (bill-0 was rank 1, now not returned; bill-1 was rank 2, now not returned; bill-3, unjudged, moved to rank 2)\n\"cart\": 1.00 -> 0.33 (cart-0 was rank 1, now not returned; cart-1 was rank 2, now not returned; cart-3, unjudged, moved to rank 2)\nThese figures cover only shard=first.\nndcg@10 is 0.21 against a usual 1: when it began, 16 top results vanished, and 0 arrived.\nAlso among the worst: \"email\" (0.21), \"gift\" (0.21).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query alarm --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help --run 45","value":"0.210002","cause":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0},"firing":"8e10e6072a61a026","incident":"0dbd020a3a3c74d5","page_key":"8e10e6072a61a026","extent":{"faults":[1],"groups":[],"count":0,"score":0.21000199575396408,"runs":3,"steady":1,"spread_at":"2025-03-03T21:00:00Z","beyond":0},"notified":{"webhook:WEBHOOK_HASH":{"receiver":"webhook","at":"2025-03-03T22:00:00Z","page":null},"pagerduty:PAGERDUTY_HASH":{"receiver":"pagerduty","at":"2025-03-03T22:00:00Z","page":{"key":"0dbd020a3a3c74d5","incident":"0dbd020a3a3c74d5","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by shard"},"annotations":{},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0},"rules":["precision@3 by shard (critical)","ranking (warning)"]}}},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalRuleUndecided/ranking":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalSLOBreach/critical:p95(latency)":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null},"RetrievalRuleUndecided/p95(latency)":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":21,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"firing":"","incident":"","page_key":"","extent":{"faults":[],"groups":[],"count":0,"score":null,"runs":0,"steady":0,"spread_at":null,"beyond":0},"notified":{},"notified_groups":{},"silenced":false,"edited_labels":null,"passing_since":null}},"failure_runs":{},"working_flags":[],"accepted_size":11,"shrunk_from":0,"source_faults":[],"shrink_accepted":false,"rule_states":{"warning:ranking":{"window":[45],"earlier":[1,27,39],"anchors":[],"changes":0,"absent":[1],"improved_at":"2025-03-03T15:00:00Z","regressions":[{"number":1,"signal":"lost","evidence":"16 top results vanished, and 0 arrived","before":[39],"after":[41],"by":null,"group":"","where":{"shard":["first"]},"query_ids":[],"passes":0,"excused":false}],"found":1,"accepted":[]},"critical:precision@3 by shard":{"breached_run":45,"by":"shard","where":{},"queries_missing":false,"further":{"window":[45],"earlier":[39],"anchors":[],"changes":0,"absent":[],"improved_at":null,"regressions":[{"number":1,"signal":"lost","evidence":"16 top results vanished, and 0 arrived","before":[39],"after":[41],"by":"shard","group":"first","where":{},"query_ids":[],"passes":0,"excused":false}],"found":1,"accepted":[]},"earlier":{}}},"baselines":{"critical:precision@3 by shard":39,"critical:mrr@10":1,"critical:p95(latency)":45,"warning:ranking":39},"faults":{"critical:precision@3 by shard":{"id":"56519d484205bd9c","began":{"run_id":41,"started_at":"2025-03-03T21:00:00Z","exact":true},"cause":"documents_gone","is_latency":false,"baseline_run":39,"measure":"precision@3","covers":[{"shard":["first"]}],"further":null},"warning:ranking":{"id":"56519d484205bd9c","began":{"run_id":41,"started_at":"2025-03-03T21:00:00Z","exact":true},"cause":"documents_gone","is_latency":false,"baseline_run":39,"measure":"precision@3","covers":[{"shard":["first"]}],"further":null}},"rules":{"critical:precision@3 by shard":{"subject":"precision@3","where":"","removed_at":null},"warning:ranking":{"subject":"no_regression(ndcg@10)","where":"shard=first","removed_at":null},"critical:mrr@10":{"subject":"mrr@10","where":"","removed_at":"2025-03-03T02:00:00Z"},"critical:p95(latency)":{"subject":"p95(latency)","where":"","removed_at":null}},"ageing":{"reference_run":39,"depth":3,"judged":30,"lost":16,"sudden":16,"rises":0,"jitter":0.0,"runs_over":0},"judge":null,"config":{"id":"recorded","retriever":"dfce1ceeee636b35","file":"monitor.yaml","retention":null},"overdue_at":"2025-03-04T02:15:00Z"}');
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	destination TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	notification TEXT NOT NULL, 
	finished_at DATETIME, monitor TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES(1,'webhook:WEBHOOK_HASH','2025-03-03 01:00:00.000000','{"receiver":"webhook","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"critical","rule":"never(leak)"},"annotations":{"summary":"answers: never(leak) is breached by 1 hit","description":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5.\nCheck the filter or permission that should keep these hits out, and the field that it reads.\nWorst: \"tax\" (1).\nFirst breached 2025-03-03 01:00:00 UTC.","value":"1","threshold":"0","cause":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5."},"starts_at":"2025-03-03T01:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/babc606a0c7d46db","worsenings":0},"page_key":"babc606a0c7d46db","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}','2025-03-03 01:00:00.000000','answers');
INSERT INTO "outbox" VALUES(2,'pagerduty:PAGERDUTY_HASH','2025-03-03 01:00:00.000000','{"receiver":"pagerduty","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"critical","rule":"never(leak)"},"annotations":{"summary":"answers: never(leak) is breached by 1 hit","description":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5.\nCheck the filter or permission that should keep these hits out, and the field that it reads.\nWorst: \"tax\" (1).\nFirst breached 2025-03-03 01:00:00 UTC.","value":"1","threshold":"0","cause":"1 hit is flagged as leak, for 1 of 10 queries. \"tax\" returned tax-4 at rank 5."},"starts_at":"2025-03-03T01:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/babc606a0c7d46db","worsenings":0},"page_key":"babc606a0c7d46db","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"babc606a0c7d46db"}','2025-03-03 01:00:00.000000','answers');
INSERT INTO "outbox" VALUES(3,'webhook:WEBHOOK_HASH','2025-03-03 12:00:00.000000','{"receiver":"webhook","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 10 of 10 queries failed or were answered in part (limit 5%)","description":"stage candidates: database: no such table: docs, for 10 queries: alarm, bill, cart and 7 more\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/eec6d813e1db7846","worsenings":0},"page_key":"eec6d813e1db7846","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}','2025-03-03 12:00:00.000000','help');
INSERT INTO "outbox" VALUES(4,'pagerduty:PAGERDUTY_HASH','2025-03-03 12:00:00.000000','{"receiver":"pagerduty","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 10 of 10 queries failed or were answered in part (limit 5%)","description":"stage candidates: database: no such table: docs, for 10 queries: alarm, bill, cart and 7 more\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/eec6d813e1db7846","worsenings":0},"page_key":"eec6d813e1db7846","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"eec6d813e1db7846"}','2025-03-03 12:00:00.000000','help');
INSERT INTO "outbox" VALUES(5,'webhook:WEBHOOK_HASH','2025-03-03 12:00:00.000000','{"receiver":"webhook","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"answers","severity":"critical"},"annotations":{"summary":"answers: 10 of 10 queries failed or were answered in part (limit 5%)","description":"database: no such table: docs, for 10 queries: alarm, bill, cart and 7 more\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/cebddde654daa923","worsenings":0},"page_key":"cebddde654daa923","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}','2025-03-03 12:00:00.000000','answers');
INSERT INTO "outbox" VALUES(6,'pagerduty:PAGERDUTY_HASH','2025-03-03 12:00:00.000000','{"receiver":"pagerduty","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"answers","severity":"critical"},"annotations":{"summary":"answers: 10 of 10 queries failed or were answered in part (limit 5%)","description":"database: no such table: docs, for 10 queries: alarm, bill, cart and 7 more\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/cebddde654daa923","worsenings":0},"page_key":"cebddde654daa923","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"cebddde654daa923"}','2025-03-03 12:00:00.000000','answers');
INSERT INTO "outbox" VALUES(7,'pagerduty:PAGERDUTY_HASH','2025-03-03 14:00:00.000000','{"receiver":"pagerduty","reason":"resolved","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: the retriever answers again","description":"Now 0 of 10 queries failed or were answered in part."},"starts_at":"2025-03-03T12:00:00Z","ends_at":"2025-03-03T14:00:00Z","link":"https://monitor.example/incidents/eec6d813e1db7846","worsenings":0},"page_key":"eec6d813e1db7846","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"eec6d813e1db7846"}','2025-03-03 14:00:00.000000','help');
INSERT INTO "outbox" VALUES(8,'webhook:WEBHOOK_HASH','2025-03-03 14:00:00.000000','{"receiver":"webhook","reason":"resolved","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: the retriever answers again","description":"Now 0 of 10 queries failed or were answered in part."},"starts_at":"2025-03-03T12:00:00Z","ends_at":"2025-03-03T14:00:00Z","link":"https://monitor.example/incidents/eec6d813e1db7846","worsenings":0},"page_key":"eec6d813e1db7846","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}','2025-03-03 14:00:00.000000','help');
INSERT INTO "outbox" VALUES(9,'pagerduty:PAGERDUTY_HASH','2025-03-03 14:00:00.000000','{"receiver":"pagerduty","reason":"resolved","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"answers","severity":"critical"},"annotations":{"summary":"answers: the retriever answers again","description":"Now 0 of 10 queries failed or were answered in part."},"starts_at":"2025-03-03T12:00:00Z","ends_at":"2025-03-03T14:00:00Z","link":"https://monitor.example/incidents/cebddde654daa923","worsenings":0},"page_key":"cebddde654daa923","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"cebddde654daa923"}','2025-03-03 14:00:00.000000','answers');
INSERT INTO "outbox" VALUES(10,'webhook:WEBHOOK_HASH','2025-03-03 14:00:00.000000','{"receiver":"webhook","reason":"resolved","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"answers","severity":"critical"},"annotations":{"summary":"answers: the retriever answers again","description":"Now 0 of 10 queries failed or were answered in part."},"starts_at":"2025-03-03T12:00:00Z","ends_at":"2025-03-03T14:00:00Z","link":"https://monitor.example/incidents/cebddde654daa923","worsenings":0},"page_key":"cebddde654daa923","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}','2025-03-03 14:00:00.000000','answers');
INSERT INTO "outbox" VALUES(11,'webhook:WEBHOOK_HASH','2025-03-03 16:00:00.000000','{"receiver":"webhook","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"warning","rule":"no_regression"},"annotations":{"summary":"answers: the answers have changed","description":"Mostly the same documents come in another order for 10 of 10 queries.\nCheck for a change of boosts, field weights or reranker.\nThe answers hold 100% of their normal results: when it began, 30% of the pairs of top results changed places.\nFirst breached 2025-03-03 15:00:00 UTC.\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor answers --run 32","value":"1","cause":"Mostly the same documents come in another order for 10 of 10 queries."},"starts_at":"2025-03-03T16:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/bc135b530a2a0933","worsenings":0},"page_key":"bc135b530a2a0933","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}','2025-03-03 16:00:00.000000','answers');
INSERT INTO "outbox" VALUES(12,'pagerduty:PAGERDUTY_HASH','2025-03-03 16:00:00.000000','{"receiver":"pagerduty","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"warning","rule":"no_regression"},"annotations":{"summary":"answers: the answers have changed","description":"Mostly the same documents come in another order for 10 of 10 queries.\nCheck for a change of boosts, field weights or reranker.\nThe answers hold 100% of their normal results: when it began, 30% of the pairs of top results changed places.\nFirst breached 2025-03-03 15:00:00 UTC.\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor answers --run 32","value":"1","cause":"Mostly the same documents come in another order for 10 of 10 queries."},"starts_at":"2025-03-03T16:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/bc135b530a2a0933","worsenings":0},"page_key":"bc135b530a2a0933","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"bc135b530a2a0933"}','2025-03-03 16:00:00.000000','answers');
INSERT INTO "outbox" VALUES(13,'webhook:WEBHOOK_HASH','2025-03-03 22:00:00.000000','{"receiver":"webhook","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by shard"},"annotations":{"summary":"help: precision@3 is 0.333 for shard=first, expected >= 0.9 (mean recall@3 is 0.467)","description":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding. If a document was removed on purpose, list it under `retired`.\nSince run 39, precision@3 went from 1.000 to 0.333: of 8 queries, 8 worse and 0 better.\nStage candidates did not pass on 16 of the 16 relevant results that left or fell, so no later stage could return them.\nIt began in run 41, 2025-03-03 21:00 UTC.\nGone: alarm-0, bill-0, cart-0, email-0, gift-0, invoice-0, login-0, order-0, alarm-1, bill-1 and 6 more.\n\"alarm\": 1.00 -> 0.33 (alarm-0 was rank 1, now not returned; alarm-1 was rank 2, now not returned; alarm-3, unjudged, moved to rank 2)\n\"bill\": 1.00 -> 0.33 (bill-0 was rank 1, now not returned; bill-1 was rank 2, now not returned; bill-3, unjudged, moved to rank 2)\n\"cart\": 1.00 -> 0.33 (cart-0 was rank 1, now not returned; cart-1 was rank 2, now not returned; cart-3, unjudged, moved to rank 2)\nThese figures cover only shard=first.\nBreached by shard: first (0.333).\nAlso among the worst: \"email\" (0.333), \"gift\" (0.333).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query alarm --live","value":"0.333333","threshold":"0.9","cause":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0},"page_key":"0dbd020a3a3c74d5","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}',NULL,'help');
INSERT INTO "outbox" VALUES(14,'webhook:WEBHOOK_HASH','2025-03-03 22:00:00.000000','{"receiver":"webhook","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"ranking"},"annotations":{"summary":"help: the results have regressed for shard=first, and ndcg@10 is 0.21","description":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding. If a document was removed on purpose, list it under `retired`.\nSince run 39, precision@3 went from 1.000 to 0.333: of 8 queries, 8 worse and 0 better.\nStage candidates did not pass on 16 of the 16 relevant results that left or fell, so no later stage could return them.\nIt began in run 41, 2025-03-03 21:00 UTC.\nGone: alarm-0, bill-0, cart-0, email-0, gift-0, invoice-0, login-0, order-0, alarm-1, bill-1 and 6 more.\n\"alarm\": 1.00 -> 0.33 (alarm-0 was rank 1, now not returned; alarm-1 was rank 2, now not returned; alarm-3, unjudged, moved to rank 2)\n\"bill\": 1.00 -> 0.33 (bill-0 was rank 1, now not returned; bill-1 was rank 2, now not returned; bill-3, unjudged, moved to rank 2)\n\"cart\": 1.00 -> 0.33 (cart-0 was rank 1, now not returned; cart-1 was rank 2, now not returned; cart-3, unjudged, moved to rank 2)\nThese figures cover only shard=first.\nndcg@10 is 0.21 against a usual 1: when it began, 16 top results vanished, and 0 arrived.\nAlso among the worst: \"email\" (0.21), \"gift\" (0.21).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query alarm --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help --run 43","value":"0.210002","cause":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0},"page_key":"8e10e6072a61a026","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}',NULL,'help');
INSERT INTO "outbox" VALUES(15,'pagerduty:PAGERDUTY_HASH','2025-03-03 22:00:00.000000','{"receiver":"pagerduty","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by shard"},"annotations":{"summary":"help: precision@3 is 0.333 for shard=first, expected >= 0.9 (mean recall@3 is 0.467) (and 1 more rule)","description":"[critical] precision@3 is 0.333 for shard=first, expected >= 0.9 (mean recall@3 is 0.467)\n[warning] the results have regressed for shard=first, and ndcg@10 is 0.21\n16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding. If a document was removed on purpose, list it under `retired`.\nSince run 39, precision@3 went from 1.000 to 0.333: of 8 queries, 8 worse and 0 better.\nStage candidates did not pass on 16 of the 16 relevant results that left or fell, so no later stage could return them.\nIt began in run 41, 2025-03-03 21:00 UTC.\nGone: alarm-0, bill-0, cart-0, email-0, gift-0, invoice-0, login-0, order-0, alarm-1, bill-1 and 6 more.\n\"alarm\": 1.00 -> 0.33 (alarm-0 was rank 1, now not returned; alarm-1 was rank 2, now not returned; alarm-3, unjudged, moved to rank 2)\n\"bill\": 1.00 -> 0.33 (bill-0 was rank 1, now not returned; bill-1 was rank 2, now not returned; bill-3, unjudged, moved to rank 2)\n\"cart\": 1.00 -> 0.33 (cart-0 was rank 1, now not returned; cart-1 was rank 2, now not returned; cart-3, unjudged, moved to rank 2)\nThese figures cover only shard=first.\nBreached by shard: first (0.333).\nAlso among the worst: \"email\" (0.333), \"gift\" (0.333).\nFirst breached 2025-03-03 21:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query alarm --live","value":"0.333333","threshold":"0.9","cause":"16 documents are gone from every result, 16 of them relevant (alarm-0, bill-0, cart-0 and 13 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/0dbd020a3a3c74d5","worsenings":0},"page_key":"0dbd020a3a3c74d5","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"0dbd020a3a3c74d5"}','2025-03-03 22:00:00.000000','help');
INSERT INTO "outbox" VALUES(16,'pagerduty:PAGERDUTY_HASH','2025-03-03 22:00:00.000000','{"receiver":"pagerduty","reason":"resolved","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"warning","rule":"no_regression"},"annotations":{"summary":"answers: a newer page has replaced this one"},"starts_at":"2025-03-03T16:00:00Z","ends_at":"2025-03-03T22:00:00Z","link":"https://monitor.example/incidents/bc135b530a2a0933","worsenings":0},"page_key":"bc135b530a2a0933","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"bc135b530a2a0933"}','2025-03-03 22:00:00.000000','answers');
INSERT INTO "outbox" VALUES(17,'webhook:WEBHOOK_HASH','2025-03-03 22:00:00.000000','{"receiver":"webhook","reason":"updated","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"warning","rule":"no_regression"},"annotations":{"summary":"answers: the answers have changed","description":"16 documents are gone from every result, 8 of them relevant (\"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\" and 5 more), as after a lost shard or a failed ingest.\nThis is a new fault, since 2025-03-03 21:00:00 UTC. The rule was already breached.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding.\nSince run 40, coverage@3 went from 1.000 to 0.200: of 10 queries, 8 worse and 0 better.\nIt began in run 42, 2025-03-03 21:00 UTC.\nGone: \"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\", \"email0a email0b email0c email0d email0e em...\", \"gift0a gift0b gift0c gift0d gift0e gift0f ...\", \"invoice0a invoice0b invoice0c invoice0d in...\", \"login0a login0b login0c login0d login0e lo...\", \"order0a order0b order0c order0d order0e or...\", \"alarm1a alarm1b alarm1c alarm1d alarm1e al...\", \"bill1a bill1b bill1c bill1d bill1e bill1f ...\" and 6 more.\n\"alarm\": 1.00 -> 0.00 (missing: \"alarm0a alarm0b alarm0c alarm0d alarm0e alarm0f alarm0g alarm0h alarm0i alarm0j\")\n\"bill\": 1.00 -> 0.00 (missing: \"bill0a bill0b bill0c bill0d bill0e bill0f bill0g bill0h bill0i bill0j\")\n\"cart\": 1.00 -> 0.00 (missing: \"cart0a cart0b cart0c cart0d cart0e cart0f cart0g cart0h cart0i cart0j\")\nThe answers hold 68% of their normal results: when it began, 16 top results vanished, and 0 arrived.\nAlso among the worst: \"email\" (0.6), \"gift\" (0.6).\nFirst breached 2025-03-03 15:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor answers --query alarm --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor answers --run 44","value":"0.68","cause":"16 documents are gone from every result, 8 of them relevant (\"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\" and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T16:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/bc135b530a2a0933","worsenings":1},"page_key":"bc135b530a2a0933","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}',NULL,'answers');
INSERT INTO "outbox" VALUES(18,'pagerduty:PAGERDUTY_HASH','2025-03-03 22:00:00.000000','{"receiver":"pagerduty","reason":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"warning","rule":"no_regression"},"annotations":{"summary":"answers: the answers have changed","description":"It has got worse since the last message.\n16 documents are gone from every result, 8 of them relevant (\"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\" and 5 more), as after a lost shard or a failed ingest.\nThis is a new fault, since 2025-03-03 21:00:00 UTC. The rule was already breached.\nLook one of the documents up by its id. If it is not in the index, check the shards, the last ingest and the index alias; if it is, check filters, permissions and its embedding.\nSince run 40, coverage@3 went from 1.000 to 0.200: of 10 queries, 8 worse and 0 better.\nIt began in run 42, 2025-03-03 21:00 UTC.\nGone: \"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\", \"email0a email0b email0c email0d email0e em...\", \"gift0a gift0b gift0c gift0d gift0e gift0f ...\", \"invoice0a invoice0b invoice0c invoice0d in...\", \"login0a login0b login0c login0d login0e lo...\", \"order0a order0b order0c order0d order0e or...\", \"alarm1a alarm1b alarm1c alarm1d alarm1e al...\", \"bill1a bill1b bill1c bill1d bill1e bill1f ...\" and 6 more.\n\"alarm\": 1.00 -> 0.00 (missing: \"alarm0a alarm0b alarm0c alarm0d alarm0e alarm0f alarm0g alarm0h alarm0i alarm0j\")\n\"bill\": 1.00 -> 0.00 (missing: \"bill0a bill0b bill0c bill0d bill0e bill0f bill0g bill0h bill0i bill0j\")\n\"cart\": 1.00 -> 0.00 (missing: \"cart0a cart0b cart0c cart0d cart0e cart0f cart0g cart0h cart0i cart0j\")\nThe answers hold 68% of their normal results: when it began, 16 top results vanished, and 0 arrived.\nAlso among the worst: \"email\" (0.6), \"gift\" (0.6).\nFirst breached 2025-03-03 15:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor answers --query alarm --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor answers --run 44","value":"0.68","cause":"16 documents are gone from every result, 8 of them relevant (\"alarm0a alarm0b alarm0c alarm0d alarm0e al...\", \"bill0a bill0b bill0c bill0d bill0e bill0f ...\", \"cart0a cart0b cart0c cart0d cart0e cart0f ...\" and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T22:00:00Z","ends_at":null,"link":"https://monitor.example/incidents/bc135b530a2a0933","worsenings":1},"page_key":"b1670797e35f680e","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"bc135b530a2a0933"}','2025-03-03 22:00:00.000000','answers');
INSERT INTO "outbox" VALUES(19,'pagerduty:PAGERDUTY_HASH','2027-01-04 15:46:30.317932','{"receiver":"pagerduty","reason":"resolved","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"warning","rule":"no_regression"},"annotations":{"summary":"answers: no_regression is resolved because the change was accepted: meant","description":"answers: no_regression is resolved because the change was accepted: meant"},"starts_at":"2025-03-03T22:00:00Z","ends_at":"2027-01-04T15:46:30.317932Z","link":"https://monitor.example/incidents/bc135b530a2a0933","worsenings":1},"page_key":"b1670797e35f680e","page_stays_open":false,"destination":"pagerduty:PAGERDUTY_HASH","incident":"bc135b530a2a0933"}','2027-01-04 15:46:30.388568','answers');
INSERT INTO "outbox" VALUES(20,'webhook:WEBHOOK_HASH','2027-01-04 15:46:30.317932','{"receiver":"webhook","reason":"resolved","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"answers","severity":"warning","rule":"no_regression"},"annotations":{"summary":"answers: no_regression is resolved because the change was accepted: meant","description":"answers: no_regression is resolved because the change was accepted: meant"},"starts_at":"2025-03-03T16:00:00Z","ends_at":"2027-01-04T15:46:30.317932Z","link":"https://monitor.example/incidents/bc135b530a2a0933","worsenings":1},"page_key":"bc135b530a2a0933","page_stays_open":false,"destination":"webhook:WEBHOOK_HASH","incident":""}',NULL,'answers');
CREATE TABLE queries (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	query_id TEXT NOT NULL, 
	text TEXT NOT NULL, left_run BIGINT DEFAULT '9223372036854775807' NOT NULL, id_hash BIGINT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "queries" VALUES(1,2,'alarm','alarm',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(2,2,'bill','bill',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(3,2,'cart','cart',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(4,2,'email','email',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(5,2,'gift','gift',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(6,2,'invoice','invoice',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(7,2,'login','login',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(8,2,'order','order',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(9,2,'refund','refund',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(10,2,'tax','tax',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(11,2,'retired','retired',3,4060018830);
INSERT INTO "queries" VALUES(12,1,'alarm','alarm',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(13,1,'bill','bill',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(14,1,'cart','cart',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(15,1,'email','email',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(16,1,'gift','gift',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(17,1,'invoice','invoice',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(18,1,'login','login',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(19,1,'order','order',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(20,1,'refund','refund',9223372036854775807,NULL);
INSERT INTO "queries" VALUES(21,1,'tax','tax',9223372036854775807,NULL);
CREATE TABLE ratings (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "ratings" VALUES(1,2,'5f8a86bc8360a1a1','{"query_id":"alarm","query":"alarm","doc":"alarm-3","text":"alarm3a alarm3b alarm3c alarm3d alarm3e alarm3f alarm3g alarm3h alarm3i alarm3j","grade":1.0,"rater":"support","rated_at":"2025-03-03T23:00:00Z","by_model":false,"kind":"grade","passage":"","fields":{},"moved_to":"","id_reused":false}');
CREATE TABLE runs (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	"trigger" TEXT NOT NULL, 
	slot_ms BIGINT, 
	started_at DATETIME NOT NULL, 
	duration DOUBLE NOT NULL, 
	judgment_set_id INTEGER NOT NULL, 
	stages TEXT NOT NULL, 
	scored INTEGER NOT NULL, 
	failed INTEGER NOT NULL, 
	skipped INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id), 
	FOREIGN KEY(judgment_set_id) REFERENCES judgment_sets (id)
);
INSERT INTO "runs" VALUES(1,2,'manual',NULL,'2025-03-03 01:00:00.000000',0.0,1,'{"candidates":10,"":10}',11,0,0);
INSERT INTO "runs" VALUES(2,1,'manual',NULL,'2025-03-03 01:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(3,2,'manual',NULL,'2025-03-03 02:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(4,1,'manual',NULL,'2025-03-03 02:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(5,2,'manual',NULL,'2025-03-03 03:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(6,1,'manual',NULL,'2025-03-03 03:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(7,2,'manual',NULL,'2025-03-03 04:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(8,1,'manual',NULL,'2025-03-03 04:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(9,2,'manual',NULL,'2025-03-03 05:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(10,1,'manual',NULL,'2025-03-03 05:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(11,2,'manual',NULL,'2025-03-03 06:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(12,1,'manual',NULL,'2025-03-03 06:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(13,2,'manual',NULL,'2025-03-03 07:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(14,1,'manual',NULL,'2025-03-03 07:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(15,2,'manual',NULL,'2025-03-03 08:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(16,1,'manual',NULL,'2025-03-03 08:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(17,2,'manual',NULL,'2025-03-03 09:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(18,1,'manual',NULL,'2025-03-03 09:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(19,2,'manual',NULL,'2025-03-03 10:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(20,1,'manual',NULL,'2025-03-03 10:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(21,2,'manual',NULL,'2025-03-03 11:00:00.000000',0.0,3,'{"candidates":10,"":10}',0,10,0);
INSERT INTO "runs" VALUES(22,1,'manual',NULL,'2025-03-03 11:00:00.000000',0.0,2,'{"":10}',0,10,0);
INSERT INTO "runs" VALUES(23,2,'manual',NULL,'2025-03-03 12:00:00.000000',0.0,3,'{"candidates":10,"":10}',0,10,0);
INSERT INTO "runs" VALUES(24,1,'manual',NULL,'2025-03-03 12:00:00.000000',0.0,2,'{"":10}',0,10,0);
INSERT INTO "runs" VALUES(25,2,'manual',NULL,'2025-03-03 13:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(26,1,'manual',NULL,'2025-03-03 13:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(27,2,'manual',NULL,'2025-03-03 14:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(28,1,'manual',NULL,'2025-03-03 14:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(29,2,'manual',NULL,'2025-03-03 15:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(30,1,'manual',NULL,'2025-03-03 15:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(31,2,'manual',NULL,'2025-03-03 16:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(32,1,'manual',NULL,'2025-03-03 16:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(33,2,'manual',NULL,'2025-03-03 17:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(34,1,'manual',NULL,'2025-03-03 17:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(35,2,'manual',NULL,'2025-03-03 18:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(36,1,'manual',NULL,'2025-03-03 18:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(37,2,'manual',NULL,'2025-03-03 19:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(38,1,'manual',NULL,'2025-03-03 19:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(39,2,'manual',NULL,'2025-03-03 20:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(40,1,'manual',NULL,'2025-03-03 20:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(41,2,'manual',NULL,'2025-03-03 21:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(42,1,'manual',NULL,'2025-03-03 21:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(43,2,'manual',NULL,'2025-03-03 22:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(44,1,'manual',NULL,'2025-03-03 22:00:00.000000',0.0,2,'{"":10}',10,0,0);
INSERT INTO "runs" VALUES(45,2,'schedule',1741042800000,'2025-03-03 23:00:00.000000',0.0,3,'{"candidates":10,"":10}',10,0,0);
INSERT INTO "runs" VALUES(46,1,'schedule',1741042800000,'2025-03-03 23:00:00.000000',0.0,2,'{"":10}',10,0,0);
CREATE TABLE scores (
	series_id INTEGER NOT NULL, 
	query_key INTEGER NOT NULL, 
	since_run INTEGER NOT NULL, 
	until_run INTEGER, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (series_id, query_key, since_run)
)
 WITHOUT ROWID

;
INSERT INTO "scores" VALUES(3,1,1,21,1.0);
INSERT INTO "scores" VALUES(3,1,25,41,1.0);
INSERT INTO "scores" VALUES(3,1,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,2,1,21,1.0);
INSERT INTO "scores" VALUES(3,2,25,41,1.0);
INSERT INTO "scores" VALUES(3,2,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,3,1,21,1.0);
INSERT INTO "scores" VALUES(3,3,25,41,1.0);
INSERT INTO "scores" VALUES(3,3,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,4,1,21,1.0);
INSERT INTO "scores" VALUES(3,4,25,41,1.0);
INSERT INTO "scores" VALUES(3,4,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,5,1,21,1.0);
INSERT INTO "scores" VALUES(3,5,25,41,1.0);
INSERT INTO "scores" VALUES(3,5,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,6,1,21,1.0);
INSERT INTO "scores" VALUES(3,6,25,41,1.0);
INSERT INTO "scores" VALUES(3,6,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,7,1,21,1.0);
INSERT INTO "scores" VALUES(3,7,25,41,1.0);
INSERT INTO "scores" VALUES(3,7,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,8,1,21,1.0);
INSERT INTO "scores" VALUES(3,8,25,41,1.0);
INSERT INTO "scores" VALUES(3,8,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,9,1,21,1.0);
INSERT INTO "scores" VALUES(3,9,25,NULL,1.0);
INSERT INTO "scores" VALUES(3,10,1,21,1.0);
INSERT INTO "scores" VALUES(3,10,25,NULL,1.0);
INSERT INTO "scores" VALUES(3,11,1,3,1.0);
INSERT INTO "scores" VALUES(4,1,1,21,1.0);
INSERT INTO "scores" VALUES(4,1,25,41,1.0);
INSERT INTO "scores" VALUES(4,1,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,2,1,21,1.0);
INSERT INTO "scores" VALUES(4,2,25,41,1.0);
INSERT INTO "scores" VALUES(4,2,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,3,1,21,1.0);
INSERT INTO "scores" VALUES(4,3,25,41,1.0);
INSERT INTO "scores" VALUES(4,3,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,4,1,21,1.0);
INSERT INTO "scores" VALUES(4,4,25,41,1.0);
INSERT INTO "scores" VALUES(4,4,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,5,1,21,1.0);
INSERT INTO "scores" VALUES(4,5,25,41,1.0);
INSERT INTO "scores" VALUES(4,5,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,6,1,21,1.0);
INSERT INTO "scores" VALUES(4,6,25,41,1.0);
INSERT INTO "scores" VALUES(4,6,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,7,1,21,1.0);
INSERT INTO "scores" VALUES(4,7,25,41,1.0);
INSERT INTO "scores" VALUES(4,7,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,8,1,21,1.0);
INSERT INTO "scores" VALUES(4,8,25,41,1.0);
INSERT INTO "scores" VALUES(4,8,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,9,1,21,1.0);
INSERT INTO "scores" VALUES(4,9,25,NULL,1.0);
INSERT INTO "scores" VALUES(4,10,1,21,1.0);
INSERT INTO "scores" VALUES(4,10,25,NULL,1.0);
INSERT INTO "scores" VALUES(4,11,1,3,1.0);
INSERT INTO "scores" VALUES(5,1,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,1,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,1,29,41,1.0);
INSERT INTO "scores" VALUES(5,1,41,NULL,2.10001995753964082469e-01);
INSERT INTO "scores" VALUES(5,2,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,2,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,2,29,41,1.0);
INSERT INTO "scores" VALUES(5,2,41,NULL,2.10001995753964082469e-01);
INSERT INTO "scores" VALUES(5,3,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,3,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,3,29,41,1.0);
INSERT INTO "scores" VALUES(5,3,41,NULL,2.10001995753964082469e-01);
INSERT INTO "scores" VALUES(5,4,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,4,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,4,29,41,1.0);
INSERT INTO "scores" VALUES(5,4,41,NULL,2.10001995753964082469e-01);
INSERT INTO "scores" VALUES(5,5,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,5,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,5,29,41,1.0);
INSERT INTO "scores" VALUES(5,5,41,NULL,2.10001995753964082469e-01);
INSERT INTO "scores" VALUES(5,6,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,6,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,6,29,41,1.0);
INSERT INTO "scores" VALUES(5,6,41,NULL,2.10001995753964082469e-01);
INSERT INTO "scores" VALUES(5,7,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,7,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,7,29,41,1.0);
INSERT INTO "scores" VALUES(5,7,41,NULL,2.10001995753964082469e-01);
INSERT INTO "scores" VALUES(5,8,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,8,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,8,29,41,1.0);
INSERT INTO "scores" VALUES(5,8,41,NULL,2.10001995753964082469e-01);
INSERT INTO "scores" VALUES(5,9,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,9,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,9,29,NULL,1.0);
INSERT INTO "scores" VALUES(5,10,1,21,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,10,25,29,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(5,10,29,NULL,1.0);
INSERT INTO "scores" VALUES(5,11,1,3,7.89998004246035834263e-01);
INSERT INTO "scores" VALUES(6,1,1,3,1.0);
INSERT INTO "scores" VALUES(6,2,1,3,1.0);
INSERT INTO "scores" VALUES(6,3,1,3,1.0);
INSERT INTO "scores" VALUES(6,4,1,3,1.0);
INSERT INTO "scores" VALUES(6,5,1,3,1.0);
INSERT INTO "scores" VALUES(6,6,1,3,1.0);
INSERT INTO "scores" VALUES(6,7,1,3,1.0);
INSERT INTO "scores" VALUES(6,8,1,3,1.0);
INSERT INTO "scores" VALUES(6,9,1,3,1.0);
INSERT INTO "scores" VALUES(6,10,1,3,1.0);
INSERT INTO "scores" VALUES(6,11,1,3,1.0);
INSERT INTO "scores" VALUES(7,1,1,21,1.0);
INSERT INTO "scores" VALUES(7,1,25,41,1.0);
INSERT INTO "scores" VALUES(7,1,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(7,2,1,21,1.0);
INSERT INTO "scores" VALUES(7,2,25,41,1.0);
INSERT INTO "scores" VALUES(7,2,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(7,3,1,21,1.0);
INSERT INTO "scores" VALUES(7,3,25,41,1.0);
INSERT INTO "scores" VALUES(7,3,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(7,4,1,21,1.0);
INSERT INTO "scores" VALUES(7,4,25,41,1.0);
INSERT INTO "scores" VALUES(7,4,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(7,5,1,21,1.0);
INSERT INTO "scores" VALUES(7,5,25,41,1.0);
INSERT INTO "scores" VALUES(7,5,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(7,6,1,21,1.0);
INSERT INTO "scores" VALUES(7,6,25,41,1.0);
INSERT INTO "scores" VALUES(7,6,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(7,7,1,21,1.0);
INSERT INTO "scores" VALUES(7,7,25,41,1.0);
INSERT INTO "scores" VALUES(7,7,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(7,8,1,21,1.0);
INSERT INTO "scores" VALUES(7,8,25,41,1.0);
INSERT INTO "scores" VALUES(7,8,41,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(7,9,1,21,1.0);
INSERT INTO "scores" VALUES(7,9,25,NULL,1.0);
INSERT INTO "scores" VALUES(7,10,1,21,1.0);
INSERT INTO "scores" VALUES(7,10,25,NULL,1.0);
INSERT INTO "scores" VALUES(7,11,1,3,1.0);
INSERT INTO "scores" VALUES(13,12,2,22,1.0);
INSERT INTO "scores" VALUES(13,12,26,42,1.0);
INSERT INTO "scores" VALUES(13,12,42,NULL,0.0);
INSERT INTO "scores" VALUES(13,13,2,22,1.0);
INSERT INTO "scores" VALUES(13,13,26,42,1.0);
INSERT INTO "scores" VALUES(13,13,42,NULL,0.0);
INSERT INTO "scores" VALUES(13,14,2,22,1.0);
INSERT INTO "scores" VALUES(13,14,26,42,1.0);
INSERT INTO "scores" VALUES(13,14,42,NULL,0.0);
INSERT INTO "scores" VALUES(13,15,2,22,1.0);
INSERT INTO "scores" VALUES(13,15,26,42,1.0);
INSERT INTO "scores" VALUES(13,15,42,NULL,0.0);
INSERT INTO "scores" VALUES(13,16,2,22,1.0);
INSERT INTO "scores" VALUES(13,16,26,42,1.0);
INSERT INTO "scores" VALUES(13,16,42,NULL,0.0);
INSERT INTO "scores" VALUES(13,17,2,22,1.0);
INSERT INTO "scores" VALUES(13,17,26,42,1.0);
INSERT INTO "scores" VALUES(13,17,42,NULL,0.0);
INSERT INTO "scores" VALUES(13,18,2,22,1.0);
INSERT INTO "scores" VALUES(13,18,26,42,1.0);
INSERT INTO "scores" VALUES(13,18,42,NULL,0.0);
INSERT INTO "scores" VALUES(13,19,2,22,1.0);
INSERT INTO "scores" VALUES(13,19,26,42,1.0);
INSERT INTO "scores" VALUES(13,19,42,NULL,0.0);
INSERT INTO "scores" VALUES(13,20,2,22,1.0);
INSERT INTO "scores" VALUES(13,20,26,NULL,1.0);
INSERT INTO "scores" VALUES(13,21,2,22,1.0);
INSERT INTO "scores" VALUES(13,21,26,NULL,1.0);
INSERT INTO "scores" VALUES(14,12,2,22,0.0);
INSERT INTO "scores" VALUES(14,12,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,13,2,22,0.0);
INSERT INTO "scores" VALUES(14,13,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,14,2,22,0.0);
INSERT INTO "scores" VALUES(14,14,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,15,2,22,0.0);
INSERT INTO "scores" VALUES(14,15,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,16,2,22,0.0);
INSERT INTO "scores" VALUES(14,16,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,17,2,22,0.0);
INSERT INTO "scores" VALUES(14,17,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,18,2,22,0.0);
INSERT INTO "scores" VALUES(14,18,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,19,2,22,0.0);
INSERT INTO "scores" VALUES(14,19,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,20,2,22,0.0);
INSERT INTO "scores" VALUES(14,20,26,NULL,0.0);
INSERT INTO "scores" VALUES(14,21,2,22,1.0);
INSERT INTO "scores" VALUES(14,21,26,NULL,1.0);
CREATE TABLE series (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "series" VALUES(1,2,'stage','');
INSERT INTO "series" VALUES(2,2,'stage','candidates');
INSERT INTO "series" VALUES(3,2,'measure','precision@3');
INSERT INTO "series" VALUES(4,2,'measure','candidates.recall@10');
INSERT INTO "series" VALUES(5,2,'measure','ndcg@10');
INSERT INTO "series" VALUES(6,2,'measure','mrr@10');
INSERT INTO "series" VALUES(7,2,'measure','recall@3');
INSERT INTO "series" VALUES(8,2,'rule','critical:precision@3 by shard');
INSERT INTO "series" VALUES(9,2,'rule','warning:ranking');
INSERT INTO "series" VALUES(10,2,'rule','critical:mrr@10');
INSERT INTO "series" VALUES(11,2,'rule','critical:p95(latency)');
INSERT INTO "series" VALUES(12,1,'stage','');
INSERT INTO "series" VALUES(13,1,'measure','coverage@3');
INSERT INTO "series" VALUES(14,1,'measure','leak');
INSERT INTO "series" VALUES(15,1,'measure','retries');
INSERT INTO "series" VALUES(16,1,'rule','error:coverage@3');
INSERT INTO "series" VALUES(17,1,'rule','warning:no_regression');
INSERT INTO "series" VALUES(18,1,'rule','warning:stays_fresh');
INSERT INTO "series" VALUES(19,1,'rule','critical:never(leak)');
CREATE TABLE silences (
	id INTEGER NOT NULL, 
	starts_at DATETIME NOT NULL, 
	ends_at DATETIME NOT NULL, 
	matchers TEXT NOT NULL, 
	reason TEXT NOT NULL, all_monitors BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "silences" VALUES(1,'2025-03-03 21:00:00.000000','2123-09-26 21:00:00.000000','{"monitor":["help","answers"],"rule":["coverage@3"]}','re-chunk',1);
INSERT INTO "silences" VALUES(2,'2025-03-03 23:00:00.000000','2025-03-04 01:00:00.000000','{"monitor":["help"],"severity":["critical","error","warning","info"],"incident":["0dbd020a3a3c74d5"]}','rolling back',0);
CREATE TABLE spans (
	id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	ended_at DATETIME NOT NULL, 
	verdict TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "spans" VALUES(1,8,'2025-03-03 01:00:00.000000','2025-03-03 11:00:00.000000','pass');
INSERT INTO "spans" VALUES(2,9,'2025-03-03 01:00:00.000000','2025-03-03 02:00:00.000000','learning');
INSERT INTO "spans" VALUES(3,10,'2025-03-03 01:00:00.000000','2025-03-03 04:00:00.000000','pass');
INSERT INTO "spans" VALUES(4,11,'2025-03-03 01:00:00.000000','2025-03-03 11:00:00.000000','pass');
INSERT INTO "spans" VALUES(5,16,'2025-03-03 01:00:00.000000','2025-03-03 11:00:00.000000','pass');
INSERT INTO "spans" VALUES(6,17,'2025-03-03 01:00:00.000000','2025-03-03 02:00:00.000000','learning');
INSERT INTO "spans" VALUES(7,18,'2025-03-03 01:00:00.000000','2025-03-03 11:00:00.000000','pass');
INSERT INTO "spans" VALUES(8,19,'2025-03-03 01:00:00.000000','2025-03-03 11:00:00.000000','breach');
INSERT INTO "spans" VALUES(9,9,'2025-03-03 02:00:00.000000','2025-03-03 11:00:00.000000','pass');
INSERT INTO "spans" VALUES(10,17,'2025-03-03 02:00:00.000000','2025-03-03 11:00:00.000000','pass');
INSERT INTO "spans" VALUES(11,8,'2025-03-03 11:00:00.000000','2025-03-03 13:00:00.000000','unknown');
INSERT INTO "spans" VALUES(12,9,'2025-03-03 11:00:00.000000','2025-03-03 13:00:00.000000','unknown');
INSERT INTO "spans" VALUES(13,11,'2025-03-03 11:00:00.000000','2025-03-03 13:00:00.000000','unknown');
INSERT INTO "spans" VALUES(14,16,'2025-03-03 11:00:00.000000','2025-03-03 13:00:00.000000','unknown');
INSERT INTO "spans" VALUES(15,17,'2025-03-03 11:00:00.000000','2025-03-03 13:00:00.000000','unknown');
INSERT INTO "spans" VALUES(16,18,'2025-03-03 11:00:00.000000','2025-03-03 13:00:00.000000','unknown');
INSERT INTO "spans" VALUES(17,19,'2025-03-03 11:00:00.000000','2025-03-03 13:00:00.000000','unknown');
INSERT INTO "spans" VALUES(18,8,'2025-03-03 13:00:00.000000','2025-03-03 21:00:00.000000','pass');
INSERT INTO "spans" VALUES(19,9,'2025-03-03 13:00:00.000000','2025-03-03 21:00:00.000000','pass');
INSERT INTO "spans" VALUES(20,11,'2025-03-03 13:00:00.000000','2025-03-04 02:00:00.000000','pass');
INSERT INTO "spans" VALUES(21,16,'2025-03-03 13:00:00.000000','2025-03-03 21:00:00.000000','pass');
INSERT INTO "spans" VALUES(22,17,'2025-03-03 13:00:00.000000','2025-03-03 15:00:00.000000','pass');
INSERT INTO "spans" VALUES(23,18,'2025-03-03 13:00:00.000000','2025-03-04 02:00:00.000000','pass');
INSERT INTO "spans" VALUES(24,19,'2025-03-03 13:00:00.000000','2025-03-04 02:00:00.000000','breach');
INSERT INTO "spans" VALUES(25,17,'2025-03-03 15:00:00.000000','2025-03-04 02:00:00.000000','breach');
INSERT INTO "spans" VALUES(26,8,'2025-03-03 21:00:00.000000','2025-03-04 02:00:00.000000','breach');
INSERT INTO "spans" VALUES(27,9,'2025-03-03 21:00:00.000000','2025-03-04 02:00:00.000000','breach');
INSERT INTO "spans" VALUES(28,16,'2025-03-03 21:00:00.000000','2025-03-04 02:00:00.000000','breach');
CREATE TABLE texts (
	monitor_id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	since_run INTEGER NOT NULL, 
	until_run INTEGER, 
	text TEXT NOT NULL, 
	PRIMARY KEY (monitor_id, digest), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "texts" VALUES(2,'5c971f69b1a01df8',1,NULL,'email4a email4b email4c email4d email4e email4f email4g email4h email4i email4j');
INSERT INTO "texts" VALUES(2,'e5e5b06b16f5bf47',1,41,'invoice0a invoice0b invoice0c invoice0d invoice0e invoice0f invoice0g invoice0h invoice0i invoice0j');
INSERT INTO "texts" VALUES(2,'85e5b529dafdebc5',1,NULL,'alarm2a alarm2b alarm2c alarm2d alarm2e alarm2f alarm2g alarm2h alarm2i alarm2j');
INSERT INTO "texts" VALUES(2,'40247cf157d75019',1,41,'alarm0a alarm0b alarm0c alarm0d alarm0e alarm0f alarm0g alarm0h alarm0i alarm0j');
INSERT INTO "texts" VALUES(2,'b32a440344c1782e',1,NULL,'cart4a cart4b cart4c cart4d cart4e cart4f cart4g cart4h cart4i cart4j');
INSERT INTO "texts" VALUES(2,'b0c42a5c25c0cd7e',1,41,'email0a email0b email0c email0d email0e email0f email0g email0h email0i email0j');
INSERT INTO "texts" VALUES(2,'700f23c1490f79f4',1,NULL,'gift3a gift3b gift3c gift3d gift3e gift3f gift3g gift3h gift3i gift3j');
INSERT INTO "texts" VALUES(2,'3ecfdf9929f4ab64',1,NULL,'gift4a gift4b gift4c gift4d gift4e gift4f gift4g gift4h gift4i gift4j');
INSERT INTO "texts" VALUES(2,'e319acebef80673e',1,NULL,'tax3a tax3b tax3c tax3d tax3e tax3f tax3g tax3h tax3i tax3j');
INSERT INTO "texts" VALUES(2,'acd3da735cca3046',1,NULL,'bill3a bill3b bill3c bill3d bill3e bill3f bill3g bill3h bill3i bill3j');
INSERT INTO "texts" VALUES(2,'8ad61fd7b70784ef',1,NULL,'order2a order2b order2c order2d order2e order2f order2g order2h order2i order2j');
INSERT INTO "texts" VALUES(2,'d21e9a15d4e3fcdf',1,NULL,'invoice4a invoice4b invoice4c invoice4d invoice4e invoice4f invoice4g invoice4h invoice4i invoice4j');
INSERT INTO "texts" VALUES(2,'dcada112760c678c',1,3,'retired3a retired3b retired3c retired3d retired3e retired3f retired3g retired3h retired3i retired3j');
INSERT INTO "texts" VALUES(2,'9825f2fc45b61b39',1,NULL,'bill2a bill2b bill2c bill2d bill2e bill2f bill2g bill2h bill2i bill2j');
INSERT INTO "texts" VALUES(2,'a5c66f8f895b9217',1,NULL,'invoice2a invoice2b invoice2c invoice2d invoice2e invoice2f invoice2g invoice2h invoice2i invoice2j');
INSERT INTO "texts" VALUES(2,'007882cb9c9caef9',1,NULL,'login4a login4b login4c login4d login4e login4f login4g login4h login4i login4j');
INSERT INTO "texts" VALUES(2,'aa9e118d3f69b707',1,41,'invoice1a invoice1b invoice1c invoice1d invoice1e invoice1f invoice1g invoice1h invoice1i invoice1j');
INSERT INTO "texts" VALUES(2,'a6c91ec2c2b1a1f6',1,NULL,'refund3a refund3b refund3c refund3d refund3e refund3f refund3g refund3h refund3i refund3j');
INSERT INTO "texts" VALUES(2,'35f9e23de2cbfa8c',1,41,'bill0a bill0b bill0c bill0d bill0e bill0f bill0g bill0h bill0i bill0j');
INSERT INTO "texts" VALUES(2,'7e818938ee3429db',1,3,'retired4a retired4b retired4c retired4d retired4e retired4f retired4g retired4h retired4i retired4j');
INSERT INTO "texts" VALUES(2,'09e2419a5c92b2f2',1,NULL,'tax2a tax2b tax2c tax2d tax2e tax2f tax2g tax2h tax2i tax2j');
INSERT INTO "texts" VALUES(2,'f8f92792ad47c68f',1,NULL,'login3a login3b login3c login3d login3e login3f login3g login3h login3i login3j');
INSERT INTO "texts" VALUES(2,'19917fa18be31a51',1,41,'login1a login1b login1c login1d login1e login1f login1g login1h login1i login1j');
INSERT INTO "texts" VALUES(2,'a832ed4dcec3f916',1,41,'order0a order0b order0c order0d order0e order0f order0g order0h order0i order0j');
INSERT INTO "texts" VALUES(2,'49e1b411a58132e3',1,NULL,'email3a email3b email3c email3d email3e email3f email3g email3h email3i email3j');
INSERT INTO "texts" VALUES(2,'e308b26d36cc51a2',1,NULL,'alarm3a alarm3b alarm3c alarm3d alarm3e alarm3f alarm3g alarm3h alarm3i alarm3j');
INSERT INTO "texts" VALUES(2,'869e3ac0c75197b4',1,41,'gift0a gift0b gift0c gift0d gift0e gift0f gift0g gift0h gift0i gift0j');
INSERT INTO "texts" VALUES(2,'480ff63067b343d2',1,NULL,'order4a order4b order4c order4d order4e order4f order4g order4h order4i order4j');
INSERT INTO "texts" VALUES(2,'2e23c952554c70f1',1,NULL,'cart2a cart2b cart2c cart2d cart2e cart2f cart2g cart2h cart2i cart2j');
INSERT INTO "texts" VALUES(2,'6f4febb98d06804f',1,NULL,'tax4a tax4b tax4c tax4d tax4e tax4f tax4g tax4h tax4i tax4j');
INSERT INTO "texts" VALUES(2,'095788bfdca07077',1,NULL,'refund4a refund4b refund4c refund4d refund4e refund4f refund4g refund4h refund4i refund4j');
INSERT INTO "texts" VALUES(2,'e8d8035bec3539c6',1,41,'order1a order1b order1c order1d order1e order1f order1g order1h order1i order1j');
INSERT INTO "texts" VALUES(2,'0000c00ab31836a1',1,NULL,'refund0a refund0b refund0c refund0d refund0e refund0f refund0g refund0h refund0i refund0j');
INSERT INTO "texts" VALUES(2,'f13c1cc4fd85f13d',1,NULL,'refund1a refund1b refund1c refund1d refund1e refund1f refund1g refund1h refund1i refund1j');
INSERT INTO "texts" VALUES(2,'e36cdc6e663c7278',1,41,'cart1a cart1b cart1c cart1d cart1e cart1f cart1g cart1h cart1i cart1j');
INSERT INTO "texts" VALUES(2,'e880f9e27149d1fa',1,3,'retired2a retired2b retired2c retired2d retired2e retired2f retired2g retired2h retired2i retired2j');
INSERT INTO "texts" VALUES(2,'0d16f94ba885c248',1,NULL,'alarm4a alarm4b alarm4c alarm4d alarm4e alarm4f alarm4g alarm4h alarm4i alarm4j');
INSERT INTO "texts" VALUES(2,'e6252c8b817ecdbd',1,NULL,'login2a login2b login2c login2d login2e login2f login2g login2h login2i login2j');
INSERT INTO "texts" VALUES(2,'c84758fdb727d724',1,NULL,'bill4a bill4b bill4c bill4d bill4e bill4f bill4g bill4h bill4i bill4j');
INSERT INTO "texts" VALUES(2,'2a08473918de0399',1,NULL,'order3a order3b order3c order3d order3e order3f order3g order3h order3i order3j');
INSERT INTO "texts" VALUES(2,'b88268d0e6a95350',1,NULL,'email2a email2b email2c email2d email2e email2f email2g email2h email2i email2j');
INSERT INTO "texts" VALUES(2,'fd4a22289bfb5ca1',1,3,'retired1a retired1b retired1c retired1d retired1e retired1f retired1g retired1h retired1i retired1j');
INSERT INTO "texts" VALUES(2,'f320c842516f5f75',1,NULL,'refund2a refund2b refund2c refund2d refund2e refund2f refund2g refund2h refund2i refund2j');
INSERT INTO "texts" VALUES(2,'1195036cb728cf13',1,NULL,'cart3a cart3b cart3c cart3d cart3e cart3f cart3g cart3h cart3i cart3j');
INSERT INTO "texts" VALUES(2,'c1ce44e802fb48d6',1,NULL,'invoice3a invoice3b invoice3c invoice3d invoice3e invoice3f invoice3g invoice3h invoice3i invoice3j');
INSERT INTO "texts" VALUES(2,'64f6dd75c932fe9d',1,NULL,'tax0a tax0b tax0c tax0d tax0e tax0f tax0g tax0h tax0i tax0j');
INSERT INTO "texts" VALUES(2,'cebec391b2f91daa',1,41,'alarm1a alarm1b alarm1c alarm1d alarm1e alarm1f alarm1g alarm1h alarm1i alarm1j');
INSERT INTO "texts" VALUES(2,'0443868cd9fa9e41',1,41,'bill1a bill1b bill1c bill1d bill1e bill1f bill1g bill1h bill1i bill1j');
INSERT INTO "texts" VALUES(2,'9bb75862adb8dd76',1,41,'email1a email1b email1c email1d email1e email1f email1g email1h email1i email1j');
INSERT INTO "texts" VALUES(2,'0326b0e4b2c136ac',1,41,'cart0a cart0b cart0c cart0d cart0e cart0f cart0g cart0h cart0i cart0j');
INSERT INTO "texts" VALUES(2,'a751ca8702bf2a78',1,41,'login0a login0b login0c login0d login0e login0f login0g login0h login0i login0j');
INSERT INTO "texts" VALUES(2,'b2fc7e14a975cd63',1,41,'gift1a gift1b gift1c gift1d gift1e gift1f gift1g gift1h gift1i gift1j');
INSERT INTO "texts" VALUES(2,'0cded4f64d3c5b13',1,NULL,'tax1a tax1b tax1c tax1d tax1e tax1f tax1g tax1h tax1i tax1j');
INSERT INTO "texts" VALUES(2,'9f98dceaf6c8d9ab',1,NULL,'gift2a gift2b gift2c gift2d gift2e gift2f gift2g gift2h gift2i gift2j');
INSERT INTO "texts" VALUES(2,'a1a0f07cdc5e49f9',1,3,'retired0a retired0b retired0c retired0d retired0e retired0f retired0g retired0h retired0i retired0j');
INSERT INTO "texts" VALUES(1,'5c971f69b1a01df8',2,NULL,'email4a email4b email4c email4d email4e email4f email4g email4h email4i email4j');
INSERT INTO "texts" VALUES(1,'e5e5b06b16f5bf47',2,42,'invoice0a invoice0b invoice0c invoice0d invoice0e invoice0f invoice0g invoice0h invoice0i invoice0j');
INSERT INTO "texts" VALUES(1,'85e5b529dafdebc5',2,NULL,'alarm2a alarm2b alarm2c alarm2d alarm2e alarm2f alarm2g alarm2h alarm2i alarm2j');
INSERT INTO "texts" VALUES(1,'40247cf157d75019',2,42,'alarm0a alarm0b alarm0c alarm0d alarm0e alarm0f alarm0g alarm0h alarm0i alarm0j');
INSERT INTO "texts" VALUES(1,'b32a440344c1782e',2,NULL,'cart4a cart4b cart4c cart4d cart4e cart4f cart4g cart4h cart4i cart4j');
INSERT INTO "texts" VALUES(1,'b0c42a5c25c0cd7e',2,42,'email0a email0b email0c email0d email0e email0f email0g email0h email0i email0j');
INSERT INTO "texts" VALUES(1,'700f23c1490f79f4',2,NULL,'gift3a gift3b gift3c gift3d gift3e gift3f gift3g gift3h gift3i gift3j');
INSERT INTO "texts" VALUES(1,'3ecfdf9929f4ab64',2,NULL,'gift4a gift4b gift4c gift4d gift4e gift4f gift4g gift4h gift4i gift4j');
INSERT INTO "texts" VALUES(1,'e319acebef80673e',2,NULL,'tax3a tax3b tax3c tax3d tax3e tax3f tax3g tax3h tax3i tax3j');
INSERT INTO "texts" VALUES(1,'acd3da735cca3046',2,NULL,'bill3a bill3b bill3c bill3d bill3e bill3f bill3g bill3h bill3i bill3j');
INSERT INTO "texts" VALUES(1,'8ad61fd7b70784ef',2,NULL,'order2a order2b order2c order2d order2e order2f order2g order2h order2i order2j');
INSERT INTO "texts" VALUES(1,'d21e9a15d4e3fcdf',2,NULL,'invoice4a invoice4b invoice4c invoice4d invoice4e invoice4f invoice4g invoice4h invoice4i invoice4j');
INSERT INTO "texts" VALUES(1,'9825f2fc45b61b39',2,NULL,'bill2a bill2b bill2c bill2d bill2e bill2f bill2g bill2h bill2i bill2j');
INSERT INTO "texts" VALUES(1,'a5c66f8f895b9217',2,NULL,'invoice2a invoice2b invoice2c invoice2d invoice2e invoice2f invoice2g invoice2h invoice2i invoice2j');
INSERT INTO "texts" VALUES(1,'007882cb9c9caef9',2,NULL,'login4a login4b login4c login4d login4e login4f login4g login4h login4i login4j');
INSERT INTO "texts" VALUES(1,'aa9e118d3f69b707',2,42,'invoice1a invoice1b invoice1c invoice1d invoice1e invoice1f invoice1g invoice1h invoice1i invoice1j');
INSERT INTO "texts" VALUES(1,'a6c91ec2c2b1a1f6',2,NULL,'refund3a refund3b refund3c refund3d refund3e refund3f refund3g refund3h refund3i refund3j');
INSERT INTO "texts" VALUES(1,'35f9e23de2cbfa8c',2,42,'bill0a bill0b bill0c bill0d bill0e bill0f bill0g bill0h bill0i bill0j');
INSERT INTO "texts" VALUES(1,'09e2419a5c92b2f2',2,NULL,'tax2a tax2b tax2c tax2d tax2e tax2f tax2g tax2h tax2i tax2j');
INSERT INTO "texts" VALUES(1,'f8f92792ad47c68f',2,NULL,'login3a login3b login3c login3d login3e login3f login3g login3h login3i login3j');
INSERT INTO "texts" VALUES(1,'19917fa18be31a51',2,42,'login1a login1b login1c login1d login1e login1f login1g login1h login1i login1j');
INSERT INTO "texts" VALUES(1,'a832ed4dcec3f916',2,42,'order0a order0b order0c order0d order0e order0f order0g order0h order0i order0j');
INSERT INTO "texts" VALUES(1,'49e1b411a58132e3',2,NULL,'email3a email3b email3c email3d email3e email3f email3g email3h email3i email3j');
INSERT INTO "texts" VALUES(1,'e308b26d36cc51a2',2,NULL,'alarm3a alarm3b alarm3c alarm3d alarm3e alarm3f alarm3g alarm3h alarm3i alarm3j');
INSERT INTO "texts" VALUES(1,'869e3ac0c75197b4',2,42,'gift0a gift0b gift0c gift0d gift0e gift0f gift0g gift0h gift0i gift0j');
INSERT INTO "texts" VALUES(1,'480ff63067b343d2',2,NULL,'order4a order4b order4c order4d order4e order4f order4g order4h order4i order4j');
INSERT INTO "texts" VALUES(1,'2e23c952554c70f1',2,NULL,'cart2a cart2b cart2c cart2d cart2e cart2f cart2g cart2h cart2i cart2j');
INSERT INTO "texts" VALUES(1,'6f4febb98d06804f',2,NULL,'tax4a tax4b tax4c tax4d tax4e tax4f tax4g tax4h tax4i tax4j');
INSERT INTO "texts" VALUES(1,'095788bfdca07077',2,NULL,'refund4a refund4b refund4c refund4d refund4e refund4f refund4g refund4h refund4i refund4j');
INSERT INTO "texts" VALUES(1,'e8d8035bec3539c6',2,42,'order1a order1b order1c order1d order1e order1f order1g order1h order1i order1j');
INSERT INTO "texts" VALUES(1,'0000c00ab31836a1',2,NULL,'refund0a refund0b refund0c refund0d refund0e refund0f refund0g refund0h refund0i refund0j');
INSERT INTO "texts" VALUES(1,'f13c1cc4fd85f13d',2,NULL,'refund1a refund1b refund1c refund1d refund1e refund1f refund1g refund1h refund1i refund1j');
INSERT INTO "texts" VALUES(1,'e36cdc6e663c7278',2,42,'cart1a cart1b cart1c cart1d cart1e cart1f cart1g cart1h cart1i cart1j');
INSERT INTO "texts" VALUES(1,'0d16f94ba885c248',2,NULL,'alarm4a alarm4b alarm4c alarm4d alarm4e alarm4f alarm4g alarm4h alarm4i alarm4j');
INSERT INTO "texts" VALUES(1,'e6252c8b817ecdbd',2,NULL,'login2a login2b login2c login2d login2e login2f login2g login2h login2i login2j');
INSERT INTO "texts" VALUES(1,'c84758fdb727d724',2,NULL,'bill4a bill4b bill4c bill4d bill4e bill4f bill4g bill4h bill4i bill4j');
INSERT INTO "texts" VALUES(1,'2a08473918de0399',2,NULL,'order3a order3b order3c order3d order3e order3f order3g order3h order3i order3j');
INSERT INTO "texts" VALUES(1,'b88268d0e6a95350',2,NULL,'email2a email2b email2c email2d email2e email2f email2g email2h email2i email2j');
INSERT INTO "texts" VALUES(1,'f320c842516f5f75',2,NULL,'refund2a refund2b refund2c refund2d refund2e refund2f refund2g refund2h refund2i refund2j');
INSERT INTO "texts" VALUES(1,'1195036cb728cf13',2,NULL,'cart3a cart3b cart3c cart3d cart3e cart3f cart3g cart3h cart3i cart3j');
INSERT INTO "texts" VALUES(1,'c1ce44e802fb48d6',2,NULL,'invoice3a invoice3b invoice3c invoice3d invoice3e invoice3f invoice3g invoice3h invoice3i invoice3j');
INSERT INTO "texts" VALUES(1,'64f6dd75c932fe9d',2,NULL,'tax0a tax0b tax0c tax0d tax0e tax0f tax0g tax0h tax0i tax0j');
INSERT INTO "texts" VALUES(1,'cebec391b2f91daa',2,42,'alarm1a alarm1b alarm1c alarm1d alarm1e alarm1f alarm1g alarm1h alarm1i alarm1j');
INSERT INTO "texts" VALUES(1,'0443868cd9fa9e41',2,42,'bill1a bill1b bill1c bill1d bill1e bill1f bill1g bill1h bill1i bill1j');
INSERT INTO "texts" VALUES(1,'9bb75862adb8dd76',2,42,'email1a email1b email1c email1d email1e email1f email1g email1h email1i email1j');
INSERT INTO "texts" VALUES(1,'0326b0e4b2c136ac',2,42,'cart0a cart0b cart0c cart0d cart0e cart0f cart0g cart0h cart0i cart0j');
INSERT INTO "texts" VALUES(1,'a751ca8702bf2a78',2,42,'login0a login0b login0c login0d login0e login0f login0g login0h login0i login0j');
INSERT INTO "texts" VALUES(1,'b2fc7e14a975cd63',2,42,'gift1a gift1b gift1c gift1d gift1e gift1f gift1g gift1h gift1i gift1j');
INSERT INTO "texts" VALUES(1,'0cded4f64d3c5b13',2,NULL,'tax1a tax1b tax1c tax1d tax1e tax1f tax1g tax1h tax1i tax1j');
INSERT INTO "texts" VALUES(1,'9f98dceaf6c8d9ab',2,NULL,'gift2a gift2b gift2c gift2d gift2e gift2f gift2g gift2h gift2i gift2j');
CREATE TABLE verdicts (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	verdict TEXT NOT NULL, 
	value DOUBLE, 
	by_group TEXT, event TEXT, threshold DOUBLE, 
	PRIMARY KEY (series_id, run_id)
);
INSERT INTO "verdicts" VALUES(8,1,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,1,'learning',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(10,1,'pass',1.0,NULL,NULL,0.5);
INSERT INTO "verdicts" VALUES(11,1,'pass',4.69049800085485912859e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,2,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,2,'learning',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,2,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,2,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,3,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,3,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,3,'pass',2.75837220015091606067e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,4,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,4,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,4,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,4,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,5,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,5,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,5,'pass',3.11854710053012258025e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,6,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,6,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,6,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,6,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,7,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,7,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,7,'pass',3.72663245016156222805e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,8,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,8,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,8,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,8,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,9,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,9,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,9,'pass',4.4188419986312520854e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,10,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,10,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,10,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,10,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,11,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,11,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,11,'pass',3.37484060019050974982e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,12,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,12,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,12,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,12,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,13,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,13,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,13,'pass',3.62543995124724486786e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,14,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,14,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,14,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,14,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,15,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,15,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,15,'pass',3.17720314978942042216e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,16,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,16,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,16,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,16,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,17,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,17,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,17,'pass',3.07731425073143327608e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,18,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,18,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,18,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,18,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,19,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,19,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,19,'pass',3.26844855062518062013e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,20,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,20,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,20,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,20,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,21,'unknown',NULL,'{"first":["unknown",null],"second":["unknown",null]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,21,'unknown',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,21,'unknown',NULL,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,22,'unknown',NULL,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,22,'unknown',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,22,'unknown',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,22,'unknown',NULL,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,23,'unknown',NULL,'{"first":["unknown",null],"second":["unknown",null]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,23,'unknown',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,23,'unknown',NULL,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,24,'unknown',NULL,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,24,'unknown',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,24,'unknown',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,24,'unknown',NULL,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,25,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,25,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,25,'pass',3.00728315251035408992e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,26,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,26,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,26,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,26,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,27,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,27,'pass',7.89998004246035834263e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,27,'pass',4.93496525014052150187e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,28,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,28,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,28,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,28,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,29,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,29,'pass',1.0,NULL,'{"kind":"improved","moved":0.3,"queries":8,"sentence":"The top results changed in 8 of 8 queries; ndcg@10 rose from 0.79 to 1.","score_change":0.21000199575396417}',NULL);
INSERT INTO "verdicts" VALUES(11,29,'pass',4.50660790211259137255e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,30,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,30,'breach',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,30,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,30,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,31,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,31,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,31,'pass',5.01956069983862124966e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,32,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,32,'breach',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,32,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,32,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,33,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,33,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,33,'pass',5.67304900087038221218e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,34,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,34,'breach',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,34,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,34,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,35,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,35,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,35,'pass',0.00522973684965109,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,36,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,36,'breach',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,36,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,36,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,37,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,37,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,37,'pass',3.67869964939018410585e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,38,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,38,'breach',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,38,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,38,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,39,'pass',1.0,'{"first":["pass",1.0],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,39,'pass',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,39,'pass',5.14099900028668413409e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,40,'pass',1.0,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,40,'breach',1.0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,40,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,40,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,41,'breach',3.33333333333333314829e-01,'{"first":["breach",0.3333333333333333],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,41,'breach',2.10001995753964082469e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,41,'pass',4.22377250033605620982e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,42,'breach',0.2,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,42,'breach',6.79999999999999937827e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,42,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,42,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,43,'breach',3.33333333333333314829e-01,'{"first":["breach",0.3333333333333333],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,43,'breach',2.10001995753964082469e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,43,'pass',4.27302520056400784997e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,44,'breach',0.2,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,44,'breach',6.79999999999999937827e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,44,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,44,'breach',1.0,NULL,NULL,0.0);
INSERT INTO "verdicts" VALUES(8,45,'breach',3.33333333333333314829e-01,'{"first":["breach",0.3333333333333333],"second":["pass",1.0]}',NULL,0.9);
INSERT INTO "verdicts" VALUES(9,45,'breach',2.10001995753964082469e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(11,45,'pass',8.72490619967720808236e-03,NULL,NULL,60.0);
INSERT INTO "verdicts" VALUES(16,46,'breach',0.2,NULL,NULL,0.9);
INSERT INTO "verdicts" VALUES(17,46,'breach',6.79999999999999937827e-01,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(18,46,'pass',NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(19,46,'breach',1.0,NULL,NULL,0.0);
CREATE UNIQUE INDEX series_by_name ON series (monitor_id, kind, name);
CREATE UNIQUE INDEX runs_by_slot ON runs (monitor_id, slot_ms);
CREATE INDEX runs_by_time ON runs (monitor_id, started_at);
CREATE INDEX runs_in_order ON runs (monitor_id, id);
CREATE INDEX spans_by_end ON spans (series_id, ended_at);
CREATE INDEX incidents_by_end ON incidents (monitor_id, ended_at);
CREATE INDEX outbox_pending ON outbox (destination, id) WHERE finished_at IS NULL;
CREATE INDEX silences_by_end ON silences (ends_at);
CREATE INDEX deploys_by_time ON deploys (deployed_at);
CREATE VIEW query_scores AS
SELECT monitors.name AS monitor, runs.id AS run_id, runs.started_at, queries.query_id,
       series.name AS measure, scores.value
FROM monitors
JOIN series ON series.monitor_id = monitors.id AND series.kind = 'measure'
JOIN scores ON scores.series_id = series.id
JOIN queries ON queries.id = scores.query_key AND queries.monitor_id = monitors.id
JOIN runs ON runs.monitor_id = monitors.id AND runs.id >= scores.since_run
         AND runs.id < coalesce(scores.until_run, 9223372036854775807);
CREATE INDEX incidents_by_incident ON incidents (incident_id);
CREATE INDEX queries_by_monitor ON queries (monitor_id, left_run);
CREATE INDEX queries_that_left ON queries (monitor_id, id_hash);
CREATE INDEX ratings_in_order ON ratings (monitor_id, id);
CREATE INDEX ratings_by_key ON ratings (monitor_id, "key", id);
COMMIT;
