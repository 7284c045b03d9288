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
INSERT INTO "answers" VALUES(1,1,1,11,'ok','["q0-a","q0-b","q0-c"]','');
INSERT INTO "answers" VALUES(1,2,1,12,'ok','["q1-a","q1-b","q1-c"]','');
INSERT INTO "answers" VALUES(1,3,1,12,'ok','["q2-a","q2-b","q2-c"]','');
INSERT INTO "answers" VALUES(1,4,1,12,'ok','["q3-a","q3-b","q3-c"]','');
INSERT INTO "answers" VALUES(1,1,11,12,'failed','[]','HTTP 500');
INSERT INTO "answers" VALUES(1,1,12,NULL,'ok','["q0-a","stray-1","stray-2"]','');
INSERT INTO "answers" VALUES(1,2,12,NULL,'ok','["q1-a","stray-1","stray-2"]','');
INSERT INTO "answers" VALUES(1,3,12,NULL,'ok','["q2-a","stray-1","stray-2"]','');
INSERT INTO "answers" VALUES(1,4,12,NULL,'ok','["q3-a","stray-1","stray-2"]','');
CREATE TABLE deploys (
	id INTEGER NOT NULL, 
	monitor TEXT, 
	deployed_at DATETIME NOT NULL, 
	label TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE documents (
	monitor_id INTEGER NOT NULL, 
	id_hash TEXT NOT NULL, 
	doc_id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (monitor_id, id_hash), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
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
INSERT INTO "incidents" VALUES('a81bfea939779968',1,'2030-01-07 13:05:00.000000',13,'{"labels":{"alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by template"},"annotations":{"summary":"help: precision@3 is 0.333 for template=even, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (q0-b, q1-b, q2-b and 5 more), as after a lost shard or a failed ingest.\nSince run 10, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 12, 2030-01-07 13:00 UTC.\nGone: q0-b, q1-b, q2-b, q3-b, q0-c, q1-c, q2-c, q3-c.\n\"about q0\": 1.00 -> 0.33 (q0-b was rank 2, now not returned; q0-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q1\": 1.00 -> 0.33 (q1-b was rank 2, now not returned; q1-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q2\": 1.00 -> 0.33 (q2-b was rank 2, now not returned; q2-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\nBreached by template: even (0.333), odd (0.333).\nAlso among the worst: \"about q3\" (0.333).\nFirst breached 2030-01-07 13:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain monitor.yaml --monitor help --query q0 --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (q0-b, q1-b, q2-b and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2030-01-07T13:05:00Z","ends_at":null,"link":""}','',NULL,10,'precision@3');
INSERT INTO "incidents" VALUES('cd551e95f81177fe',1,'2030-01-07 13:05:00.000000',13,'{"labels":{"alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"6 documents are gone from every result, 6 of them relevant (q1-b, q2-b, q3-b and 3 more), as after a lost shard or a failed ingest.\nSince run 11, ndcg@10 went from 1.000 to 0.469: of 3 queries, 3 worse and 0 better.\nIt began in run 12, 2030-01-07 13:00 UTC.\nGone: q1-b, q2-b, q3-b, q1-c, q2-c, q3-c.\n\"about q1\": 1.00 -> 0.47 (q1-b was rank 2, now not returned; q1-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q2\": 1.00 -> 0.47 (q2-b was rank 2, now not returned; q2-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q3\": 1.00 -> 0.47 (q3-b was rank 2, now not returned; q3-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\nndcg@10 is 0.4693 against a usual 1: when it began, it fell by 53%; 0% of the lost score is back.\nAlso among the worst: \"about q0\" (0.469).\nFirst breached 2030-01-07 13:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain monitor.yaml --monitor help --query q0 --live\nIf the change is intended: retrieval-monitor accept monitor.yaml --monitor help","value":"0.469279","cause":"6 documents are gone from every result, 6 of them relevant (q1-b, q2-b, q3-b and 3 more), as after a lost shard or a failed ingest."},"starts_at":"2030-01-07T13:05:00Z","ends_at":null,"link":""}','',NULL,11,'ndcg@10');
CREATE TABLE judgment_sets (
	id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (digest)
);
INSERT INTO "judgment_sets" VALUES(1,'6b4b55b98ffc910600758fc6a8cc1f91',X'780155CE410AC3201484E1AB94599B1275E7554228A6798582D16A4D36C1BBD7B49057773FB3F8981D71A5F4A437CC3020F610B05358F3E5C81D999697B39960401B7994BAC5BEB330F2DA8B2327CEFB37CB282A2419AAD940619E7F8E6447B223BB7F47B153B371F890624831A41A483354B381CE439A1DCD8E3E9D512091A3CDFA7C7BA4B0C0F8D5B9F201DC015CEA');
CREATE TABLE latencies (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	packed BLOB NOT NULL, 
	PRIMARY KEY (series_id, run_id)
);
INSERT INTO "latencies" VALUES(1,1,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,2,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,3,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,4,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,5,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,6,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,7,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,8,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,9,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,10,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,11,X'007E1F251F251F25');
INSERT INTO "latencies" VALUES(1,12,X'1F251F251F251F25');
INSERT INTO "latencies" VALUES(1,13,X'1F251F251F251F25');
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
INSERT INTO "means" VALUES(2,11,1.0);
INSERT INTO "means" VALUES(2,12,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(2,13,3.33333333333333314829e-01);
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
INSERT INTO "means" VALUES(3,11,1.0);
INSERT INTO "means" VALUES(3,12,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(3,13,3.33333333333333314829e-01);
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
INSERT INTO "means" VALUES(4,11,1.0);
INSERT INTO "means" VALUES(4,12,1.0);
INSERT INTO "means" VALUES(4,13,1.0);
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
INSERT INTO "means" VALUES(5,11,1.0);
INSERT INTO "means" VALUES(5,12,4.69278726022756442759e-01);
INSERT INTO "means" VALUES(5,13,4.69278726022756442759e-01);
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
INSERT INTO "means" VALUES(6,11,1.0);
INSERT INTO "means" VALUES(6,12,3.33333333333333314829e-01);
INSERT INTO "means" VALUES(6,13,3.33333333333333314829e-01);
CREATE TABLE monitors (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "monitors" VALUES(1,'help',13,'{"latest":{"run_id":13,"started_at":"2030-01-07T13:05:00Z","duration":0.0,"counts":[4,0,0],"partial":0,"scores":{"precision@3":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"recall@10":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"mrr@10":{"mean":1.0,"quantiles":{"0.0":1.0,"0.1":1.0,"0.5":1.0,"0.9":1.0,"0.95":1.0,"0.99":1.0,"1.0":1.0},"under":{"0.1":0.0,"0.25":0.0,"0.5":0.0,"0.75":0.0,"1.0":0.0}},"ndcg@10":{"mean":0.46927872602275644,"quantiles":{"0.0":0.46927872602275644,"0.1":0.46927872602275644,"0.5":0.46927872602275644,"0.9":0.46927872602275644,"0.95":0.46927872602275644,"0.99":0.46927872602275644,"1.0":0.46927872602275644},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"recall@3":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}}},"latencies":{"":{"mean":0.02,"quantiles":{"0.0":0.02,"0.1":0.02,"0.5":0.02,"0.9":0.02,"0.95":0.02,"0.99":0.02,"1.0":0.02},"under":{}}},"rules":{"critical:precision@3 by template":{"verdict":"breach","value":0.3333333333333333,"groups":[["even","breach",0.3333333333333333],["odd","breach",0.3333333333333333]],"reason":"Breached for template ''even'', ''odd''.","budget":{"compliance":0.9090909090909091,"left":0.9997685185185186,"coverage":0.0012731481481481483,"burn_rate":0.18181818181818182,"at_risk":false}},"warning:no_regression(ndcg@10)":{"verdict":"breach","value":0.46927872602275644,"groups":[],"reason":"ndcg@10 is 0.4693 against a usual 1: when it began, it fell by 53%; 0% of the lost score is back.","budget":null}},"last_success_at":"2030-01-07T13:05:00Z","judgments_digest":"6b4b55b98ffc910600758fc6a8cc1f91","notes":["Every answer stops at 3 hits, short of the k in recall@10, mrr@10, ndcg@10. Ask the retriever for 10, or measure at k = 3."]},"last_slot":null,"recheck_at":null,"alerts":{"RetrieverUnavailable/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":13,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalQueriesFailing/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false],"passes":13,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalSLOBreach/critical:precision@3 by template":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,false,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2030-01-07T13:00:00Z","alert":{"labels":{"alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by template"},"annotations":{"summary":"help: precision@3 is 0.333 for template=even, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (q0-b, q1-b, q2-b and 5 more), as after a lost shard or a failed ingest.\nSince run 10, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 12, 2030-01-07 13:00 UTC.\nGone: q0-b, q1-b, q2-b, q3-b, q0-c, q1-c, q2-c, q3-c.\n\"about q0\": 1.00 -> 0.33 (q0-b was rank 2, now not returned; q0-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q1\": 1.00 -> 0.33 (q1-b was rank 2, now not returned; q1-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q2\": 1.00 -> 0.33 (q2-b was rank 2, now not returned; q2-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\nBreached by template: even (0.333), odd (0.333).\nAlso among the worst: \"about q3\" (0.333).\nFirst breached 2030-01-07 13:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain monitor.yaml --monitor help --query q0 --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (q0-b, q1-b, q2-b and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2030-01-07T13:05:00Z","ends_at":null,"link":""},"incident":"a81bfea939779968","page":{"key":"a81bfea939779968","opened_at":"2030-01-07T13:05:00Z"},"told":{"webhook":"2030-01-07T13:05:00Z"},"told_groups":{"odd":0,"even":0},"held":false},"RetrievalRuleUndecided/precision@3 by template":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,true,false,false],"passes":2,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalErrorBudgetAtRisk/precision@3 by template":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":12,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalSLOBreach/warning:no_regression(ndcg@10)":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2030-01-07T13:00:00Z","alert":{"labels":{"alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"6 documents are gone from every result, 6 of them relevant (q1-b, q2-b, q3-b and 3 more), as after a lost shard or a failed ingest.\nSince run 11, ndcg@10 went from 1.000 to 0.469: of 3 queries, 3 worse and 0 better.\nIt began in run 12, 2030-01-07 13:00 UTC.\nGone: q1-b, q2-b, q3-b, q1-c, q2-c, q3-c.\n\"about q1\": 1.00 -> 0.47 (q1-b was rank 2, now not returned; q1-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q2\": 1.00 -> 0.47 (q2-b was rank 2, now not returned; q2-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q3\": 1.00 -> 0.47 (q3-b was rank 2, now not returned; q3-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\nndcg@10 is 0.4693 against a usual 1: when it began, it fell by 53%; 0% of the lost score is back.\nAlso among the worst: \"about q0\" (0.469).\nFirst breached 2030-01-07 13:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain monitor.yaml --monitor help --query q0 --live\nIf the change is intended: retrieval-monitor accept monitor.yaml --monitor help","value":"0.469279","cause":"6 documents are gone from every result, 6 of them relevant (q1-b, q2-b, q3-b and 3 more), as after a lost shard or a failed ingest."},"starts_at":"2030-01-07T13:05:00Z","ends_at":null,"link":""},"incident":"cd551e95f81177fe","page":{"key":"cd551e95f81177fe","opened_at":"2030-01-07T13:05:00Z"},"told":{"webhook":"2030-01-07T13:05:00Z"},"told_groups":{},"held":false},"RetrievalRuleUndecided/no_regression(ndcg@10)":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":13,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false}},"failure_runs":{},"memos":{"warning:no_regression(ndcg@10)":{"runs":[3,4,5,6,7,8,9,10,11,12],"state":{"subject":"ndcg@10 by None where []","read_to":12,"awaits":true,"window":[3,4,5,6,7,8,9,10,11],"learned":11,"missed":2,"anchors":[[7,8,8,3]],"witness":null,"usual":{},"incidents":{"":[12,"plain","it fell by 53%",0.5307212739772436,[]]}}}},"baselines":{"critical:precision@3 by template":10,"warning:no_regression(ndcg@10)":11},"config_name":"monitor.yaml","destinations":{"webhook":"webhook:1860e8"}}');
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	receiver TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	notification TEXT NOT NULL, 
	finished_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES(1,'webhook','2030-01-07 13:05:00.000000','{"receiver":"webhook","occasion":"fired","alert":{"labels":{"alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by template"},"annotations":{"summary":"help: precision@3 is 0.333 for template=even, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (q0-b, q1-b, q2-b and 5 more), as after a lost shard or a failed ingest.\nSince run 10, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 12, 2030-01-07 13:00 UTC.\nGone: q0-b, q1-b, q2-b, q3-b, q0-c, q1-c, q2-c, q3-c.\n\"about q0\": 1.00 -> 0.33 (q0-b was rank 2, now not returned; q0-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q1\": 1.00 -> 0.33 (q1-b was rank 2, now not returned; q1-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q2\": 1.00 -> 0.33 (q2-b was rank 2, now not returned; q2-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\nBreached by template: even (0.333), odd (0.333).\nAlso among the worst: \"about q3\" (0.333).\nFirst breached 2030-01-07 13:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain monitor.yaml --monitor help --query q0 --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (q0-b, q1-b, q2-b and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2030-01-07T13:05:00Z","ends_at":null,"link":""},"page_key":"a81bfea939779968","page_stays_open":false}',NULL);
INSERT INTO "outbox" VALUES(2,'webhook','2030-01-07 13:05:00.000000','{"receiver":"webhook","occasion":"fired","alert":{"labels":{"alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"6 documents are gone from every result, 6 of them relevant (q1-b, q2-b, q3-b and 3 more), as after a lost shard or a failed ingest.\nSince run 11, ndcg@10 went from 1.000 to 0.469: of 3 queries, 3 worse and 0 better.\nIt began in run 12, 2030-01-07 13:00 UTC.\nGone: q1-b, q2-b, q3-b, q1-c, q2-c, q3-c.\n\"about q1\": 1.00 -> 0.47 (q1-b was rank 2, now not returned; q1-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q2\": 1.00 -> 0.47 (q2-b was rank 2, now not returned; q2-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\n\"about q3\": 1.00 -> 0.47 (q3-b was rank 2, now not returned; q3-c was rank 3, now not returned; new: stray-1, unjudged, at rank 2)\nndcg@10 is 0.4693 against a usual 1: when it began, it fell by 53%; 0% of the lost score is back.\nAlso among the worst: \"about q0\" (0.469).\nFirst breached 2030-01-07 13:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain monitor.yaml --monitor help --query q0 --live\nIf the change is intended: retrieval-monitor accept monitor.yaml --monitor help","value":"0.469279","cause":"6 documents are gone from every result, 6 of them relevant (q1-b, q2-b, q3-b and 3 more), as after a lost shard or a failed ingest."},"starts_at":"2030-01-07T13:05:00Z","ends_at":null,"link":""},"page_key":"cd551e95f81177fe","page_stays_open":false}',NULL);
CREATE TABLE queries (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	query_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(monitor_id) REFERENCES monitors (id)
);
INSERT INTO "queries" VALUES(1,1,'q0','about q0');
INSERT INTO "queries" VALUES(2,1,'q1','about q1');
INSERT INTO "queries" VALUES(3,1,'q2','about q2');
INSERT INTO "queries" VALUES(4,1,'q3','about q3');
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
INSERT INTO "runs" VALUES(1,1,'manual',NULL,'2030-01-07 12:05:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(2,1,'manual',NULL,'2030-01-07 12:10:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(3,1,'manual',NULL,'2030-01-07 12:15:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(4,1,'manual',NULL,'2030-01-07 12:20:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(5,1,'manual',NULL,'2030-01-07 12:25:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(6,1,'manual',NULL,'2030-01-07 12:30:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(7,1,'manual',NULL,'2030-01-07 12:35:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(8,1,'manual',NULL,'2030-01-07 12:40:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(9,1,'manual',NULL,'2030-01-07 12:45:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(10,1,'manual',NULL,'2030-01-07 12:50:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(11,1,'manual',NULL,'2030-01-07 12:55:00.000000',0.0,1,'[""]',3,1,0);
INSERT INTO "runs" VALUES(12,1,'manual',NULL,'2030-01-07 13:00:00.000000',0.0,1,'[""]',4,0,0);
INSERT INTO "runs" VALUES(13,1,'manual',NULL,'2030-01-07 13:05:00.000000',0.0,1,'[""]',4,0,0);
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
INSERT INTO "scores" VALUES(2,1,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(2,2,1,12,1.0);
INSERT INTO "scores" VALUES(2,2,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(2,3,1,12,1.0);
INSERT INTO "scores" VALUES(2,3,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(2,4,1,12,1.0);
INSERT INTO "scores" VALUES(2,4,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,1,1,11,1.0);
INSERT INTO "scores" VALUES(3,1,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,2,1,12,1.0);
INSERT INTO "scores" VALUES(3,2,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,3,1,12,1.0);
INSERT INTO "scores" VALUES(3,3,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(3,4,1,12,1.0);
INSERT INTO "scores" VALUES(3,4,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(4,1,1,11,1.0);
INSERT INTO "scores" VALUES(4,1,12,NULL,1.0);
INSERT INTO "scores" VALUES(4,2,1,NULL,1.0);
INSERT INTO "scores" VALUES(4,3,1,NULL,1.0);
INSERT INTO "scores" VALUES(4,4,1,NULL,1.0);
INSERT INTO "scores" VALUES(5,1,1,11,1.0);
INSERT INTO "scores" VALUES(5,1,12,NULL,4.69278726022756442759e-01);
INSERT INTO "scores" VALUES(5,2,1,12,1.0);
INSERT INTO "scores" VALUES(5,2,12,NULL,4.69278726022756442759e-01);
INSERT INTO "scores" VALUES(5,3,1,12,1.0);
INSERT INTO "scores" VALUES(5,3,12,NULL,4.69278726022756442759e-01);
INSERT INTO "scores" VALUES(5,4,1,12,1.0);
INSERT INTO "scores" VALUES(5,4,12,NULL,4.69278726022756442759e-01);
INSERT INTO "scores" VALUES(6,1,1,11,1.0);
INSERT INTO "scores" VALUES(6,1,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(6,2,1,12,1.0);
INSERT INTO "scores" VALUES(6,2,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(6,3,1,12,1.0);
INSERT INTO "scores" VALUES(6,3,12,NULL,3.33333333333333314829e-01);
INSERT INTO "scores" VALUES(6,4,1,12,1.0);
INSERT INTO "scores" VALUES(6,4,12,NULL,3.33333333333333314829e-01);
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
INSERT INTO "series" VALUES(7,1,'rule','critical:precision@3 by template');
INSERT INTO "series" VALUES(8,1,'rule','warning:no_regression(ndcg@10)');
CREATE TABLE silences (
	id INTEGER NOT NULL, 
	starts_at DATETIME NOT NULL, 
	ends_at DATETIME NOT NULL, 
	matchers TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "silences" VALUES(1,'2030-01-07 12:00:00.000000','2030-01-08 12:00:00.000000','{"monitor":["other"]}','re-index');
CREATE TABLE spans (
	id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	ended_at DATETIME NOT NULL, 
	verdict TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "spans" VALUES(1,7,'2030-01-07 12:05:00.000000','2030-01-07 12:55:00.000000','pass');
INSERT INTO "spans" VALUES(2,8,'2030-01-07 12:05:00.000000','2030-01-07 12:50:00.000000','learning');
INSERT INTO "spans" VALUES(3,8,'2030-01-07 12:50:00.000000','2030-01-07 13:00:00.000000','pass');
INSERT INTO "spans" VALUES(4,7,'2030-01-07 12:55:00.000000','2030-01-07 13:00:00.000000','unknown');
INSERT INTO "spans" VALUES(5,7,'2030-01-07 13:00:00.000000','2030-01-07 13:20:00.000000','breach');
INSERT INTO "spans" VALUES(6,8,'2030-01-07 13:00:00.000000','2030-01-07 13:20:00.000000','breach');
CREATE TABLE verdicts (
	series_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	verdict TEXT NOT NULL, 
	value DOUBLE, 
	by_group TEXT, 
	PRIMARY KEY (series_id, run_id)
);
INSERT INTO "verdicts" VALUES(7,1,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,1,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,2,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,2,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,3,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,3,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,4,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,4,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,5,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,5,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,6,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,6,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,7,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,7,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,8,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,8,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,9,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,9,'learning',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,10,'pass',1.0,'{"even":["pass",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,10,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,11,'unknown',1.0,'{"even":["unknown",1.0],"odd":["pass",1.0]}');
INSERT INTO "verdicts" VALUES(8,11,'pass',1.0,NULL);
INSERT INTO "verdicts" VALUES(7,12,'breach',3.33333333333333314829e-01,'{"even":["breach",0.3333333333333333],"odd":["breach",0.3333333333333333]}');
INSERT INTO "verdicts" VALUES(8,12,'breach',4.69278726022756442759e-01,NULL);
INSERT INTO "verdicts" VALUES(7,13,'breach',3.33333333333333314829e-01,'{"even":["breach",0.3333333333333333],"odd":["breach",0.3333333333333333]}');
INSERT INTO "verdicts" VALUES(8,13,'breach',4.69278726022756442759e-01,NULL);
CREATE INDEX queries_by_monitor ON queries (monitor_id);
CREATE UNIQUE INDEX series_by_name ON series (monitor_id, kind, name);
CREATE INDEX runs_in_order ON runs (monitor_id, id);
CREATE INDEX runs_by_time ON runs (monitor_id, started_at);
CREATE UNIQUE INDEX runs_by_slot ON runs (monitor_id, slot_ms);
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
