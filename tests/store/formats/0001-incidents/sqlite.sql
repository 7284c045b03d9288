BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE answers (
	series_id INTEGER NOT NULL, 
	query_key INTEGER NOT NULL, 
	since_run INTEGER NOT NULL, 
	until_run INTEGER, 
	outcome TEXT NOT NULL, 
	ids TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (series_id, query_key, since_run)
);
INSERT INTO "answers" VALUES(1,1,1,11,'ok','["password-0","password-1","password-2","password-3","password-4"]','');
INSERT INTO "answers" VALUES(1,2,1,11,'ok','["email-0","email-1","email-2","email-3","email-4"]','');
INSERT INTO "answers" VALUES(1,3,1,11,'ok','["refund-0","refund-1","refund-2","refund-3","refund-4"]','');
INSERT INTO "answers" VALUES(1,4,1,11,'ok','["invoice-0","invoice-1","invoice-2","invoice-3","invoice-4"]','');
INSERT INTO "answers" VALUES(1,1,11,13,'failed','[]','HTTP 503 Service Unavailable: down');
INSERT INTO "answers" VALUES(1,2,11,13,'failed','[]','HTTP 503 Service Unavailable: down');
INSERT INTO "answers" VALUES(1,3,11,13,'failed','[]','HTTP 503 Service Unavailable: down');
INSERT INTO "answers" VALUES(1,4,11,13,'failed','[]','HTTP 503 Service Unavailable: down');
INSERT INTO "answers" VALUES(1,1,13,16,'ok','["password-0","password-1","password-2","password-3","password-4"]','');
INSERT INTO "answers" VALUES(1,2,13,16,'ok','["email-0","email-1","email-2","email-3","email-4"]','');
INSERT INTO "answers" VALUES(1,3,13,16,'ok','["refund-0","refund-1","refund-2","refund-3","refund-4"]','');
INSERT INTO "answers" VALUES(1,4,13,16,'ok','["invoice-0","invoice-1","invoice-2","invoice-3","invoice-4"]','');
INSERT INTO "answers" VALUES(1,1,16,NULL,'ok','["password-2","password-3","password-4"]','');
INSERT INTO "answers" VALUES(1,2,16,NULL,'ok','["email-2","email-3","email-4"]','');
INSERT INTO "answers" VALUES(1,3,16,NULL,'ok','["refund-2","refund-3","refund-4"]','');
INSERT INTO "answers" VALUES(1,4,16,NULL,'ok','["invoice-2","invoice-3","invoice-4"]','');
CREATE TABLE deploys (
	id INTEGER NOT NULL, 
	monitor TEXT, 
	deployed_at DATETIME NOT NULL, 
	label TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "deploys" VALUES(1,'help','2025-03-03 15:00:00.249999','v2.1');
CREATE TABLE documents (
	monitor_id INTEGER NOT NULL, 
	id_hash TEXT NOT NULL, 
	doc_id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (monitor_id, id_hash), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "documents" VALUES(1,'a8c3a5cce9f170b6','email-0','Title of email-0','Text of email-0');
INSERT INTO "documents" VALUES(1,'e8420c12ab303d24','email-1','Title of email-1','Text of email-1');
INSERT INTO "documents" VALUES(1,'1acaab05c480adcf','email-2','Title of email-2','Text of email-2');
INSERT INTO "documents" VALUES(1,'58ccb03af80ce51a','email-3','Title of email-3','Text of email-3');
INSERT INTO "documents" VALUES(1,'42990605f68673d3','email-4','Title of email-4','Text of email-4');
INSERT INTO "documents" VALUES(1,'b38031c946f46c69','password-0','Title of password-0','Text of password-0');
INSERT INTO "documents" VALUES(1,'e662bbbf657343e5','password-1','Title of password-1','Text of password-1');
INSERT INTO "documents" VALUES(1,'f13304c529421e0a','password-2','Title of password-2','Text of password-2');
INSERT INTO "documents" VALUES(1,'33861ec43605c11e','password-3','Title of password-3','Text of password-3');
INSERT INTO "documents" VALUES(1,'4f27a13ed32f1de0','password-4','Title of password-4','Text of password-4');
INSERT INTO "documents" VALUES(1,'d9eeda017c6d7322','refund-0','Title of refund-0','Text of refund-0');
INSERT INTO "documents" VALUES(1,'9c018ca5c502f8b5','refund-1','Title of refund-1','Text of refund-1');
INSERT INTO "documents" VALUES(1,'cdeb2961b39adaee','refund-2','Title of refund-2','Text of refund-2');
INSERT INTO "documents" VALUES(1,'b5324a060ab249bf','refund-3','Title of refund-3','Text of refund-3');
INSERT INTO "documents" VALUES(1,'858aaf78376fe637','refund-4','Title of refund-4','Text of refund-4');
INSERT INTO "documents" VALUES(1,'227750f68160f1f4','invoice-0','Title of invoice-0','Text of invoice-0');
INSERT INTO "documents" VALUES(1,'09811f1acd9f9a42','invoice-1','Title of invoice-1','Text of invoice-1');
INSERT INTO "documents" VALUES(1,'85954dcba6a4c6d7','invoice-2','Title of invoice-2','Text of invoice-2');
INSERT INTO "documents" VALUES(1,'5c8d1b8fab33f94a','invoice-3','Title of invoice-3','Text of invoice-3');
INSERT INTO "documents" VALUES(1,'617abea975f79c16','invoice-4','Title of invoice-4','Text of invoice-4');
CREATE TABLE incidents (
	id TEXT NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	run_id INTEGER NOT NULL, 
	alert TEXT NOT NULL, 
	resolution TEXT NOT NULL, 
	ended_at DATETIME, 
	baseline_run INTEGER, 
	measure TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "incidents" VALUES('6fde5ddfdf00d7c7',1,'2025-03-03 12:00:00.249999',12,'{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 4 of 4 queries failed or were answered in part (limit 5%)","description":"4 x HTTP 503 Service Unavailable: down\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"}','help: the retriever answers again','2025-03-03 14:00:00.249999',NULL,NULL);
INSERT INTO "incidents" VALUES('afa902a8f8080e32',1,'2025-03-03 17:00:00.249999',17,'{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by topic"},"annotations":{"summary":"help: precision@3 is 0.333 for topic=account, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned; up: password-3, unjudged, at rank 2)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned; up: email-3, unjudged, at rank 2)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned; up: refund-3, unjudged, at rank 2)\nBreached by topic: account (0.333), billing (0.333).\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/afa902a8f8080e32"}','',NULL,15,'precision@3');
INSERT INTO "incidents" VALUES('8f19bfafe9d9fca4',1,'2025-03-03 17:00:00.249999',17,'{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, ndcg@10 went from 1.000 to 0.469: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.47 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.47 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.47 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.\nAlso among the worst: \"invoice\" (0.469).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help","value":"0.469279","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/8f19bfafe9d9fca4"}','',NULL,15,'ndcg@10');
INSERT INTO "incidents" VALUES('b41de6210e90bd2f',1,'2025-03-03 17:00:00.249999',17,'{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"error","rule":"recall@10"},"annotations":{"summary":"help: recall@10 is 0.333, expected >= 0.9","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, recall@10 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b41de6210e90bd2f"}','',NULL,15,'recall@10');
INSERT INTO "incidents" VALUES('b21720434f28864b',1,'2025-03-03 18:00:00.249999',18,'{"labels":{"team":"search","alertname":"RetrievalErrorBudgetAtRisk","monitor":"help","severity":"warning","rule":"precision@3 by topic"},"annotations":{"summary":"help: the error budget of precision@3 by topic is spent","description":"The rule passed 86.67% of the measured time; its objective is 99% over 7d.\nBudget left: -19%. Burn rate: 13.3. Measured: 9% of the window."},"starts_at":"2025-03-03T18:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b21720434f28864b"}','',NULL,NULL,NULL);
CREATE TABLE judgment_sets (
	id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (digest)
);
INSERT INTO "judgment_sets" VALUES(1,'b0e8c3c44ab8a914a3adbfb04feedeca',X'78016DCE410E83201005D0BBCC5A1BED92AB10D3508ACD240816C42E8C77AF0A83A471C5FCF9E16516F804E55079609CC328BCFF5AF782AA181798EC88121808296D3013ACD592FBBA01D6DE9AF343DDFE2FEEC762ED2A0E6A10A8373DBDD7F45166372642632A44A7FA60F6836938CD276A8DE67D9C1BDB8CA6486A8A058B66B628D5E6E6E91A4E759629134D99EC6EBF54AB5998E9D13B3B003341EBF5073F2C7C7A');
CREATE TABLE latencies (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	packed BLOB NOT NULL, 
	PRIMARY KEY (series_id, run_id)
);
INSERT INTO "latencies" VALUES(1,1,X'6520281D451EA21E');
INSERT INTO "latencies" VALUES(1,2,X'C1205D1F38207720');
INSERT INTO "latencies" VALUES(1,3,X'BE1D941CEA1C4A1D');
INSERT INTO "latencies" VALUES(1,4,X'A21C191C8C1CFF1C');
INSERT INTO "latencies" VALUES(1,5,X'F21C811CFE1C661D');
INSERT INTO "latencies" VALUES(1,6,X'B41EC81CE11D071E');
INSERT INTO "latencies" VALUES(1,7,X'A21C871B111CF919');
INSERT INTO "latencies" VALUES(1,8,X'341D5F1BB219E21A');
INSERT INTO "latencies" VALUES(1,9,X'8E1C891CE91C4C1D');
INSERT INTO "latencies" VALUES(1,10,X'281DBB1C6F1DF51D');
INSERT INTO "latencies" VALUES(1,11,X'007E007E007E007E');
INSERT INTO "latencies" VALUES(1,12,X'007E007E007E007E');
INSERT INTO "latencies" VALUES(1,13,X'561D3F1D911D901D');
INSERT INTO "latencies" VALUES(1,14,X'631D5B1CDF1C381D');
INSERT INTO "latencies" VALUES(1,15,X'F718991878194E1A');
INSERT INTO "latencies" VALUES(1,16,X'B91F201E841DFE1C');
INSERT INTO "latencies" VALUES(1,17,X'9B21E220A120A920');
INSERT INTO "latencies" VALUES(1,18,X'BE1B841A3D1EB41D');
CREATE TABLE leases (
	name TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	expires DOUBLE NOT NULL, 
	note TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE means (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (series_id, run_id)
)
 WITHOUT ROWID

;
INSERT INTO "means" VALUES(2,1,1.0);
INSERT INTO "means" VALUES(2,2,1.0);
INSERT INTO "means" VALUES(2,3,1.0);
INSERT INTO "means" VALUES(2,4,1.0);
INSERT INTO "means" VALUES(2,5,1.0);
INSERT INTO "means" VALUES(2,6,1.0);
INSERT INTO "means" VALUES(2,7,1.0);
INSERT INTO "means" VALUES(2,8,1.0);
INSERT INTO "means" VALUES(2,9,1.0);
INSERT INTO "means" VALUES(2,10,1.0);
INSERT INTO "means" VALUES(2,13,1.0);
INSERT INTO "means" VALUES(2,14,1.0);
INSERT INTO "means" VALUES(2,15,1.0);
INSERT INTO "means" VALUES(2,16,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(2,17,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(2,18,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(3,1,1.0);
INSERT INTO "means" VALUES(3,2,1.0);
INSERT INTO "means" VALUES(3,3,1.0);
INSERT INTO "means" VALUES(3,4,1.0);
INSERT INTO "means" VALUES(3,5,1.0);
INSERT INTO "means" VALUES(3,6,1.0);
INSERT INTO "means" VALUES(3,7,1.0);
INSERT INTO "means" VALUES(3,8,1.0);
INSERT INTO "means" VALUES(3,9,1.0);
INSERT INTO "means" VALUES(3,10,1.0);
INSERT INTO "means" VALUES(3,13,1.0);
INSERT INTO "means" VALUES(3,14,1.0);
INSERT INTO "means" VALUES(3,15,1.0);
INSERT INTO "means" VALUES(3,16,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(3,17,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(3,18,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(4,1,1.0);
INSERT INTO "means" VALUES(4,2,1.0);
INSERT INTO "means" VALUES(4,3,1.0);
INSERT INTO "means" VALUES(4,4,1.0);
INSERT INTO "means" VALUES(4,5,1.0);
INSERT INTO "means" VALUES(4,6,1.0);
INSERT INTO "means" VALUES(4,7,1.0);
INSERT INTO "means" VALUES(4,8,1.0);
INSERT INTO "means" VALUES(4,9,1.0);
INSERT INTO "means" VALUES(4,10,1.0);
INSERT INTO "means" VALUES(4,13,1.0);
INSERT INTO "means" VALUES(4,14,1.0);
INSERT INTO "means" VALUES(4,15,1.0);
INSERT INTO "means" VALUES(4,16,1.0);
INSERT INTO "means" VALUES(4,17,1.0);
INSERT INTO "means" VALUES(4,18,1.0);
INSERT INTO "means" VALUES(5,1,1.0);
INSERT INTO "means" VALUES(5,2,1.0);
INSERT INTO "means" VALUES(5,3,1.0);
INSERT INTO "means" VALUES(5,4,1.0);
INSERT INTO "means" VALUES(5,5,1.0);
INSERT INTO "means" VALUES(5,6,1.0);
INSERT INTO "means" VALUES(5,7,1.0);
INSERT INTO "means" VALUES(5,8,1.0);
INSERT INTO "means" VALUES(5,9,1.0);
INSERT INTO "means" VALUES(5,10,1.0);
INSERT INTO "means" VALUES(5,13,1.0);
INSERT INTO "means" VALUES(5,14,1.0);
INSERT INTO "means" VALUES(5,15,1.0);
INSERT INTO "means" VALUES(5,16,4.69278726022756442759e-01);
INSERT INTO "means" VALUES(5,17,4.69278726022756442759e-01);
INSERT INTO "means" VALUES(5,18,4.69278726022756442759e-01);
INSERT INTO "means" VALUES(6,1,1.0);
INSERT INTO "means" VALUES(6,2,1.0);
INSERT INTO "means" VALUES(6,3,1.0);
INSERT INTO "means" VALUES(6,4,1.0);
INSERT INTO "means" VALUES(6,5,1.0);
INSERT INTO "means" VALUES(6,6,1.0);
INSERT INTO "means" VALUES(6,7,1.0);
INSERT INTO "means" VALUES(6,8,1.0);
INSERT INTO "means" VALUES(6,9,1.0);
INSERT INTO "means" VALUES(6,10,1.0);
INSERT INTO "means" VALUES(6,13,1.0);
INSERT INTO "means" VALUES(6,14,1.0);
INSERT INTO "means" VALUES(6,15,1.0);
INSERT INTO "means" VALUES(6,16,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(6,17,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(6,18,3.33333333333333314829e-01);
CREATE TABLE monitors (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "monitors" VALUES(1,'help',18,'{"latest":{"run_id":18,"started_at":"2025-03-03T18:00:00.249999Z","duration":0.0,"counts":[4,0,0],"partial":0,"scores":{"precision@3":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"recall@10":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"mrr@10":{"mean":1.0,"quantiles":{"0.0":1.0,"0.1":1.0,"0.5":1.0,"0.9":1.0,"0.95":1.0,"0.99":1.0,"1.0":1.0},"under":{"0.1":0.0,"0.25":0.0,"0.5":0.0,"0.75":0.0,"1.0":0.0}},"ndcg@10":{"mean":0.46927872602275644,"quantiles":{"0.0":0.46927872602275644,"0.1":0.46927872602275644,"0.5":0.46927872602275644,"0.9":0.46927872602275644,"0.95":0.46927872602275644,"0.99":0.46927872602275644,"1.0":0.46927872602275644},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"recall@3":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}}},"latencies":{"":{"mean":0.00465652200000477,"quantiles":{"0.0":0.0031820990000142046,"0.1":0.0033613130000276215,"0.5":0.004675397500022882,"0.9":0.00593663059996743,"0.95":0.006014912299963271,"0.99":0.0060775376599599435,"1.0":0.006093193999959112},"under":{}}},"rules":{"critical:precision@3 by topic":{"verdict":"breach","value":0.3333333333333333,"groups":[["account","breach",0.3333333333333333],["billing","breach",0.3333333333333333]],"reason":"Breached for topic ''account'', ''billing''.","budget":{"compliance":0.8666666666666667,"left":-0.19047619047618936,"coverage":0.08928571428571429,"burn_rate":13.333333333333321,"at_risk":true}},"warning:no_regression(ndcg@10)":{"verdict":"breach","value":0.46927872602275644,"groups":[],"reason":"ndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.","budget":null},"error:recall@10":{"verdict":"breach","value":0.3333333333333333,"groups":[],"reason":"","budget":null}},"last_success_at":"2025-03-03T18:00:00.249999Z","judgments_digest":"b0e8c3c44ab8a914a3adbfb04feedeca","notes":["Every answer stops at 3 hits, short of the k in recall@10, mrr@10, ndcg@10. Retrieve 10, or measure at k = 3."]},"last_slot":"2025-03-03T15:00:00Z","recheck_at":null,"alerts":{"RetrieverUnavailable/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":6,"relapsed":false,"resolved_at":"2025-03-03T14:00:00.249999Z"},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalQueriesFailing/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false],"passes":16,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalSLOBreach/critical:precision@3 by topic":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T16:00:00.249999Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by topic"},"annotations":{"summary":"help: precision@3 is 0.333 for topic=account, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned; up: password-3, unjudged, at rank 2)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned; up: email-3, unjudged, at rank 2)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned; up: refund-3, unjudged, at rank 2)\nBreached by topic: account (0.333), billing (0.333).\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/afa902a8f8080e32"},"incident":"afa902a8f8080e32","page":{"key":"afa902a8f8080e32","opened_at":"2025-03-03T17:00:00.249999Z"},"told":{"webhook":"2025-03-03T17:00:00.249999Z","pagerduty":"2025-03-03T17:00:00.249999Z"},"told_groups":{"account":0,"billing":0},"held":false},"RetrievalRuleUndecided/precision@3 by topic":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":16,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalErrorBudgetAtRisk/precision@3 by topic":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,false,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T17:00:00.249999Z","alert":{"labels":{"team":"search","alertname":"RetrievalErrorBudgetAtRisk","monitor":"help","severity":"warning","rule":"precision@3 by topic"},"annotations":{"summary":"help: the error budget of precision@3 by topic is spent","description":"The rule passed 86.67% of the measured time; its objective is 99% over 7d.\nBudget left: -19%. Burn rate: 13.3. Measured: 9% of the window."},"starts_at":"2025-03-03T18:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b21720434f28864b"},"incident":"b21720434f28864b","page":{"key":"b21720434f28864b","opened_at":"2025-03-03T18:00:00.249999Z"},"told":{"webhook":"2025-03-03T18:00:00.249999Z","pagerduty":"2025-03-03T18:00:00.249999Z"},"told_groups":{},"held":false},"RetrievalSLOBreach/warning:no_regression(ndcg@10)":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T16:00:00.249999Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, ndcg@10 went from 1.000 to 0.469: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.47 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.47 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.47 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.\nAlso among the worst: \"invoice\" (0.469).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help","value":"0.469279","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/8f19bfafe9d9fca4"},"incident":"8f19bfafe9d9fca4","page":{"key":"8f19bfafe9d9fca4","opened_at":"2025-03-03T17:00:00.249999Z"},"told":{"webhook":"2025-03-03T17:00:00.249999Z","pagerduty":"2025-03-03T17:00:00.249999Z"},"told_groups":{},"held":false},"RetrievalRuleUndecided/no_regression(ndcg@10)":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":16,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalSLOBreach/error:recall@10":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T16:00:00.249999Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"error","rule":"recall@10"},"annotations":{"summary":"help: recall@10 is 0.333, expected >= 0.9","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, recall@10 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b41de6210e90bd2f"},"incident":"b41de6210e90bd2f","page":null,"told":{},"told_groups":{},"held":true},"RetrievalRuleUndecided/recall@10":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":16,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false}},"failure_runs":{},"memos":{"warning:no_regression(ndcg@10)":{"runs":[5,6,7,8,9,10,13,14,15,16],"state":{"subject":"ndcg@10 by None where []","read_to":17,"awaits":true,"window":[5,6,7,8,9,10,13,14,15],"learned":13,"missed":3,"anchors":[[7,8,8,7]],"witness":null,"usual":{},"incidents":{"":[16,"vanished","8 of 20 steady top results vanished, where usually none would",0.5307212739772436,[]]}}}},"baselines":{"critical:precision@3 by topic":15,"warning:no_regression(ndcg@10)":15,"error:recall@10":15},"config_name":"monitor.yaml","destinations":{"webhook":"webhook:014fba","pagerduty":"pagerduty:8747b9"}}');
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	receiver TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	notification TEXT NOT NULL, 
	finished_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES(1,'webhook','2025-03-03 12:00:00.249999','{"receiver":"webhook","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 4 of 4 queries failed or were answered in part (limit 5%)","description":"4 x HTTP 503 Service Unavailable: down\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"},"page_key":"6fde5ddfdf00d7c7","page_stays_open":false}','2025-03-03 12:00:00.249999');
INSERT INTO "outbox" VALUES(2,'pagerduty','2025-03-03 12:00:00.249999','{"receiver":"pagerduty","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 4 of 4 queries failed or were answered in part (limit 5%)","description":"4 x HTTP 503 Service Unavailable: down\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"},"page_key":"6fde5ddfdf00d7c7","page_stays_open":false}','2025-03-03 12:00:00.249999');
INSERT INTO "outbox" VALUES(3,'webhook','2025-03-03 14:00:00.249999','{"receiver":"webhook","occasion":"resolved","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: the retriever answers again","description":"Now 0 of 4 queries failed or were answered in part."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":"2025-03-03T14:00:00.249999Z","link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"},"page_key":"6fde5ddfdf00d7c7","page_stays_open":false}','2025-03-03 14:00:00.249999');
INSERT INTO "outbox" VALUES(4,'pagerduty','2025-03-03 14:00:00.249999','{"receiver":"pagerduty","occasion":"resolved","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: the retriever answers again","description":"Now 0 of 4 queries failed or were answered in part."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":"2025-03-03T14:00:00.249999Z","link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"},"page_key":"6fde5ddfdf00d7c7","page_stays_open":false}','2025-03-03 14:00:00.249999');
INSERT INTO "outbox" VALUES(5,'webhook','2025-03-03 17:00:00.249999','{"receiver":"webhook","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by topic"},"annotations":{"summary":"help: precision@3 is 0.333 for topic=account, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned; up: password-3, unjudged, at rank 2)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned; up: email-3, unjudged, at rank 2)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned; up: refund-3, unjudged, at rank 2)\nBreached by topic: account (0.333), billing (0.333).\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/afa902a8f8080e32"},"page_key":"afa902a8f8080e32","page_stays_open":false}','2025-03-03 17:00:00.249999');
INSERT INTO "outbox" VALUES(6,'pagerduty','2025-03-03 17:00:00.249999','{"receiver":"pagerduty","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by topic"},"annotations":{"summary":"help: precision@3 is 0.333 for topic=account, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned; up: password-3, unjudged, at rank 2)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned; up: email-3, unjudged, at rank 2)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned; up: refund-3, unjudged, at rank 2)\nBreached by topic: account (0.333), billing (0.333).\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/afa902a8f8080e32"},"page_key":"afa902a8f8080e32","page_stays_open":false}','2025-03-03 17:00:00.249999');
INSERT INTO "outbox" VALUES(7,'webhook','2025-03-03 17:00:00.249999','{"receiver":"webhook","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, ndcg@10 went from 1.000 to 0.469: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.47 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.47 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.47 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.\nAlso among the worst: \"invoice\" (0.469).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help","value":"0.469279","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/8f19bfafe9d9fca4"},"page_key":"8f19bfafe9d9fca4","page_stays_open":false}','2025-03-03 17:00:00.249999');
INSERT INTO "outbox" VALUES(8,'pagerduty','2025-03-03 17:00:00.249999','{"receiver":"pagerduty","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, ndcg@10 went from 1.000 to 0.469: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.47 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.47 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.47 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.\nAlso among the worst: \"invoice\" (0.469).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help","value":"0.469279","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/8f19bfafe9d9fca4"},"page_key":"8f19bfafe9d9fca4","page_stays_open":false}','2025-03-03 17:00:00.249999');
INSERT INTO "outbox" VALUES(9,'webhook','2025-03-03 18:00:00.249999','{"receiver":"webhook","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalErrorBudgetAtRisk","monitor":"help","severity":"warning","rule":"precision@3 by topic"},"annotations":{"summary":"help: the error budget of precision@3 by topic is spent","description":"The rule passed 86.67% of the measured time; its objective is 99% over 7d.\nBudget left: -19%. Burn rate: 13.3. Measured: 9% of the window."},"starts_at":"2025-03-03T18:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b21720434f28864b"},"page_key":"b21720434f28864b","page_stays_open":false}',NULL);
INSERT INTO "outbox" VALUES(10,'pagerduty','2025-03-03 18:00:00.249999','{"receiver":"pagerduty","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalErrorBudgetAtRisk","monitor":"help","severity":"warning","rule":"precision@3 by topic"},"annotations":{"summary":"help: the error budget of precision@3 by topic is spent","description":"The rule passed 86.67% of the measured time; its objective is 99% over 7d.\nBudget left: -19%. Burn rate: 13.3. Measured: 9% of the window."},"starts_at":"2025-03-03T18:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b21720434f28864b"},"page_key":"b21720434f28864b","page_stays_open":false}','2025-03-03 18:00:00.249999');
CREATE TABLE queries (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	query_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "queries" VALUES(1,1,'password','password');
INSERT INTO "queries" VALUES(2,1,'email','email');
INSERT INTO "queries" VALUES(3,1,'refund','refund');
INSERT INTO "queries" VALUES(4,1,'invoice','invoice');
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
INSERT INTO "runs" VALUES(1,1,'manual',NULL,'2025-03-03 01:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(2,1,'manual',NULL,'2025-03-03 02:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(3,1,'manual',NULL,'2025-03-03 03:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(4,1,'manual',NULL,'2025-03-03 04:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(5,1,'manual',NULL,'2025-03-03 05:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(6,1,'manual',NULL,'2025-03-03 06:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(7,1,'manual',NULL,'2025-03-03 07:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(8,1,'manual',NULL,'2025-03-03 08:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(9,1,'manual',NULL,'2025-03-03 09:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(10,1,'manual',NULL,'2025-03-03 10:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(11,1,'manual',NULL,'2025-03-03 11:00:00.249999',0.0,1,'[""]',0,4,0);
INSERT INTO "runs" VALUES(12,1,'manual',NULL,'2025-03-03 12:00:00.249999',0.0,1,'[""]',0,4,0);
INSERT INTO "runs" VALUES(13,1,'manual',NULL,'2025-03-03 13:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(14,1,'manual',NULL,'2025-03-03 14:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(15,1,'schedule',1741014000000,'2025-03-03 15:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(16,1,'manual',NULL,'2025-03-03 16:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(17,1,'manual',NULL,'2025-03-03 17:00:00.249999',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(18,1,'manual',NULL,'2025-03-03 18:00:00.249999',0.0,1,'[""]',4,0,0);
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
INSERT INTO "scores" VALUES(2,1,1,11,1.0);
INSERT INTO "scores" VALUES(2,1,13,16,1.0);
INSERT INTO "scores" VALUES(2,1,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(2,2,1,11,1.0);
INSERT INTO "scores" VALUES(2,2,13,16,1.0);
INSERT INTO "scores" VALUES(2,2,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(2,3,1,11,1.0);
INSERT INTO "scores" VALUES(2,3,13,16,1.0);
INSERT INTO "scores" VALUES(2,3,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(2,4,1,11,1.0);
INSERT INTO "scores" VALUES(2,4,13,16,1.0);
INSERT INTO "scores" VALUES(2,4,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,1,1,11,1.0);
INSERT INTO "scores" VALUES(3,1,13,16,1.0);
INSERT INTO "scores" VALUES(3,1,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,2,1,11,1.0);
INSERT INTO "scores" VALUES(3,2,13,16,1.0);
INSERT INTO "scores" VALUES(3,2,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,3,1,11,1.0);
INSERT INTO "scores" VALUES(3,3,13,16,1.0);
INSERT INTO "scores" VALUES(3,3,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,4,1,11,1.0);
INSERT INTO "scores" VALUES(3,4,13,16,1.0);
INSERT INTO "scores" VALUES(3,4,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,1,1,11,1.0);
INSERT INTO "scores" VALUES(4,1,13,NULL,1.0);
INSERT INTO "scores" VALUES(4,2,1,11,1.0);
INSERT INTO "scores" VALUES(4,2,13,NULL,1.0);
INSERT INTO "scores" VALUES(4,3,1,11,1.0);
INSERT INTO "scores" VALUES(4,3,13,NULL,1.0);
INSERT INTO "scores" VALUES(4,4,1,11,1.0);
INSERT INTO "scores" VALUES(4,4,13,NULL,1.0);
INSERT INTO "scores" VALUES(5,1,1,11,1.0);
INSERT INTO "scores" VALUES(5,1,13,16,1.0);
INSERT INTO "scores" VALUES(5,1,16,NULL,4.69278726022756442759e-01);
INSERT INTO "scores" VALUES(5,2,1,11,1.0);
INSERT INTO "scores" VALUES(5,2,13,16,1.0);
INSERT INTO "scores" VALUES(5,2,16,NULL,4.69278726022756442759e-01);
INSERT INTO "scores" VALUES(5,3,1,11,1.0);
INSERT INTO "scores" VALUES(5,3,13,16,1.0);
INSERT INTO "scores" VALUES(5,3,16,NULL,4.69278726022756442759e-01);
INSERT INTO "scores" VALUES(5,4,1,11,1.0);
INSERT INTO "scores" VALUES(5,4,13,16,1.0);
INSERT INTO "scores" VALUES(5,4,16,NULL,4.69278726022756442759e-01);
INSERT INTO "scores" VALUES(6,1,1,11,1.0);
INSERT INTO "scores" VALUES(6,1,13,16,1.0);
INSERT INTO "scores" VALUES(6,1,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(6,2,1,11,1.0);
INSERT INTO "scores" VALUES(6,2,13,16,1.0);
INSERT INTO "scores" VALUES(6,2,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(6,3,1,11,1.0);
INSERT INTO "scores" VALUES(6,3,13,16,1.0);
INSERT INTO "scores" VALUES(6,3,16,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(6,4,1,11,1.0);
INSERT INTO "scores" VALUES(6,4,13,16,1.0);
INSERT INTO "scores" VALUES(6,4,16,NULL,3.33333333333333314829e-01);
CREATE TABLE series (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "series" VALUES(1,1,'stage','');
INSERT INTO "series" VALUES(2,1,'measure','precision@3');
INSERT INTO "series" VALUES(3,1,'measure','recall@10');
INSERT INTO "series" VALUES(4,1,'measure','mrr@10');
INSERT INTO "series" VALUES(5,1,'measure','ndcg@10');
INSERT INTO "series" VALUES(6,1,'measure','recall@3');
INSERT INTO "series" VALUES(7,1,'rule','critical:precision@3 by topic');
INSERT INTO "series" VALUES(8,1,'rule','warning:no_regression(ndcg@10)');
INSERT INTO "series" VALUES(9,1,'rule','error:recall@10');
CREATE TABLE silences (
	id INTEGER NOT NULL, 
	starts_at DATETIME NOT NULL, 
	ends_at DATETIME NOT NULL, 
	matchers TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "silences" VALUES(1,'2025-03-03 15:00:00.249999','2025-03-05 15:00:00.249999','{"rule":["recall@10"]}','re-index');
CREATE TABLE spans (
	id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	ended_at DATETIME NOT NULL, 
	verdict TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "spans" VALUES(1,7,'2025-03-03 01:00:00.249999','2025-03-03 11:00:00.249999','pass');
INSERT INTO "spans" VALUES(2,8,'2025-03-03 01:00:00.249999','2025-03-03 10:00:00.249999','learning');
INSERT INTO "spans" VALUES(3,9,'2025-03-03 01:00:00.249999','2025-03-03 11:00:00.249999','pass');
INSERT INTO "spans" VALUES(4,8,'2025-03-03 10:00:00.249999','2025-03-03 11:00:00.249999','pass');
INSERT INTO "spans" VALUES(5,7,'2025-03-03 11:00:00.249999','2025-03-03 13:00:00.249999','unknown');
INSERT INTO "spans" VALUES(6,8,'2025-03-03 11:00:00.249999','2025-03-03 13:00:00.249999','unknown');
INSERT INTO "spans" VALUES(7,9,'2025-03-03 11:00:00.249999','2025-03-03 13:00:00.249999','unknown');
INSERT INTO "spans" VALUES(8,7,'2025-03-03 13:00:00.249999','2025-03-03 16:00:00.249999','pass');
INSERT INTO "spans" VALUES(9,8,'2025-03-03 13:00:00.249999','2025-03-03 16:00:00.249999','pass');
INSERT INTO "spans" VALUES(10,9,'2025-03-03 13:00:00.249999','2025-03-03 16:00:00.249999','pass');
INSERT INTO "spans" VALUES(11,7,'2025-03-03 16:00:00.249999','2025-03-03 21:00:00.000000','breach');
INSERT INTO "spans" VALUES(12,8,'2025-03-03 16:00:00.249999','2025-03-03 21:00:00.000000','breach');
INSERT INTO "spans" VALUES(13,9,'2025-03-03 16:00:00.249999','2025-03-03 21:00:00.000000','breach');
CREATE TABLE verdicts (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	verdict TEXT NOT NULL, 
	value DOUBLE, 
	by_group TEXT, 
	PRIMARY KEY (series_id, run_id)
);
INSERT INTO "verdicts" VALUES(7,1,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,1,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,1,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,2,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,2,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,2,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,3,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,3,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,3,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,4,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,4,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,4,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,5,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,5,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,5,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,6,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,6,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,6,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,7,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,7,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,7,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,8,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,8,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,8,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,9,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,9,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,9,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,10,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,10,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,10,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,11,'unknown',NULL,'{"account":["unknown",null],"billing":["unknown",null]}');
INSERT INTO "verdicts" VALUES(8,11,'unknown',NULL,NULL);
INSERT INTO "verdicts" VALUES(9,11,'unknown',NULL,NULL);
INSERT INTO "verdicts" VALUES(7,12,'unknown',NULL,'{"account":["unknown",null],"billing":["unknown",null]}');
INSERT INTO "verdicts" VALUES(8,12,'unknown',NULL,NULL);
INSERT INTO "verdicts" VALUES(9,12,'unknown',NULL,NULL);
INSERT INTO "verdicts" VALUES(7,13,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,13,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,13,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,14,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,14,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,14,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,15,'pass',1.0,'{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,15,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(9,15,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,16,'breach',3.33333333333333314829e-01,'{"account":["breach",0.3333333333333333],"billing":["breach",0.3333333333333333]}');
INSERT INTO "verdicts" VALUES(8,16,'breach',4.69278726022756442759e-01,NULL);
INSERT INTO "verdicts" VALUES(9,16,'breach',3.33333333333333314829e-01,NULL);
INSERT INTO "verdicts" VALUES(7,17,'breach',3.33333333333333314829e-01,'{"account":["breach",0.3333333333333333],"billing":["breach",0.3333333333333333]}');
INSERT INTO "verdicts" VALUES(8,17,'breach',4.69278726022756442759e-01,NULL);
INSERT INTO "verdicts" VALUES(9,17,'breach',3.33333333333333314829e-01,NULL);
INSERT INTO "verdicts" VALUES(7,18,'breach',3.33333333333333314829e-01,'{"account":["breach",0.3333333333333333],"billing":["breach",0.3333333333333333]}');
INSERT INTO "verdicts" VALUES(8,18,'breach',4.69278726022756442759e-01,NULL);
INSERT INTO "verdicts" VALUES(9,18,'breach',3.33333333333333314829e-01,NULL);
CREATE INDEX queries_by_monitor ON queries (monitor_id);
CREATE UNIQUE INDEX series_by_name ON series (monitor_id, kind, name);
CREATE INDEX runs_by_time ON runs (monitor_id, started_at);
CREATE UNIQUE INDEX runs_by_slot ON runs (monitor_id, slot_ms);
CREATE INDEX runs_in_order ON runs (monitor_id, id);
CREATE INDEX spans_by_end ON spans (series_id, ended_at);
CREATE INDEX incidents_by_end ON incidents (monitor_id, ended_at);
CREATE INDEX outbox_pending ON outbox (receiver, id) WHERE finished_at IS NULL;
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
COMMIT;
