CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.answers (
    series_id bigint NOT NULL,
    query_key bigint NOT NULL,
    since_run bigint NOT NULL,
    until_run bigint,
    outcome text NOT NULL,
    ids text NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.deploys (
    id bigint NOT NULL,
    monitor text,
    deployed_at timestamp with time zone NOT NULL,
    label text NOT NULL
);
CREATE SEQUENCE public.deploys_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.deploys_id_seq OWNED BY public.deploys.id;
CREATE TABLE public.documents (
    monitor_id bigint NOT NULL,
    id_hash text NOT NULL,
    doc_id text NOT NULL,
    title text NOT NULL,
    text text NOT NULL
);
CREATE TABLE public.incidents (
    id text NOT NULL,
    monitor_id bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    run_id bigint NOT NULL,
    alert text NOT NULL,
    resolution text NOT NULL,
    ended_at timestamp with time zone,
    baseline_run bigint,
    measure text
);
CREATE TABLE public.judgment_sets (
    id bigint NOT NULL,
    digest text NOT NULL,
    content bytea NOT NULL
);
CREATE SEQUENCE public.judgment_sets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.judgment_sets_id_seq OWNED BY public.judgment_sets.id;
CREATE TABLE public.latencies (
    series_id bigint NOT NULL,
    run_id bigint NOT NULL,
    packed bytea NOT NULL
);
CREATE TABLE public.leases (
    name text NOT NULL,
    owner text NOT NULL,
    expires double precision NOT NULL,
    note text NOT NULL
);
CREATE TABLE public.means (
    series_id bigint NOT NULL,
    run_id bigint NOT NULL,
    value double precision NOT NULL
);
CREATE TABLE public.monitors (
    id bigint NOT NULL,
    name text NOT NULL,
    revision bigint NOT NULL,
    state text NOT NULL
);
CREATE SEQUENCE public.monitors_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.monitors_id_seq OWNED BY public.monitors.id;
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    receiver text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    notification text NOT NULL,
    finished_at timestamp with time zone
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE TABLE public.queries (
    id bigint NOT NULL,
    monitor_id bigint NOT NULL,
    query_id text NOT NULL,
    text text NOT NULL
);
CREATE SEQUENCE public.queries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.queries_id_seq OWNED BY public.queries.id;
CREATE TABLE public.runs (
    id bigint NOT NULL,
    monitor_id bigint NOT NULL,
    trigger text NOT NULL,
    slot_ms bigint,
    started_at timestamp with time zone NOT NULL,
    duration double precision NOT NULL,
    judgment_set_id bigint NOT NULL,
    stages text NOT NULL,
    scored integer NOT NULL,
    failed integer NOT NULL,
    skipped integer NOT NULL
);
CREATE TABLE public.scores (
    series_id bigint NOT NULL,
    query_key bigint NOT NULL,
    since_run bigint NOT NULL,
    until_run bigint,
    value double precision NOT NULL
);
CREATE TABLE public.series (
    id bigint NOT NULL,
    monitor_id bigint NOT NULL,
    kind text NOT NULL,
    name text NOT NULL
);
CREATE VIEW public.query_scores AS
 SELECT monitors.name AS monitor,
    runs.id AS run_id,
    runs.started_at,
    queries.query_id,
    series.name AS measure,
    scores.value
   FROM ((((public.monitors
     JOIN public.series ON (((series.monitor_id = monitors.id) AND (series.kind = 'measure'::text))))
     JOIN public.scores ON ((scores.series_id = series.id)))
     JOIN public.queries ON (((queries.id = scores.query_key) AND (queries.monitor_id = monitors.id))))
     JOIN public.runs ON (((runs.monitor_id = monitors.id) AND (runs.id >= scores.since_run) AND (runs.id < COALESCE(scores.until_run, '9223372036854775807'::bigint)))));
CREATE SEQUENCE public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;
CREATE SEQUENCE public.series_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.series_id_seq OWNED BY public.series.id;
CREATE TABLE public.silences (
    id bigint NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    matchers text NOT NULL,
    reason text NOT NULL
);
CREATE SEQUENCE public.silences_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.silences_id_seq OWNED BY public.silences.id;
CREATE TABLE public.spans (
    id bigint NOT NULL,
    series_id bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL,
    verdict text NOT NULL
);
CREATE SEQUENCE public.spans_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.spans_id_seq OWNED BY public.spans.id;
CREATE TABLE public.verdicts (
    series_id bigint NOT NULL,
    run_id bigint NOT NULL,
    verdict text NOT NULL,
    value double precision,
    by_group text
);
ALTER TABLE ONLY public.deploys ALTER COLUMN id SET DEFAULT nextval('public.deploys_id_seq'::regclass);
ALTER TABLE ONLY public.judgment_sets ALTER COLUMN id SET DEFAULT nextval('public.judgment_sets_id_seq'::regclass);
ALTER TABLE ONLY public.monitors ALTER COLUMN id SET DEFAULT nextval('public.monitors_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.queries ALTER COLUMN id SET DEFAULT nextval('public.queries_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.series ALTER COLUMN id SET DEFAULT nextval('public.series_id_seq'::regclass);
ALTER TABLE ONLY public.silences ALTER COLUMN id SET DEFAULT nextval('public.silences_id_seq'::regclass);
ALTER TABLE ONLY public.spans ALTER COLUMN id SET DEFAULT nextval('public.spans_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.answers VALUES (1, 1, 1, 11, 'ok', '["password-0","password-1","password-2","password-3","password-4"]', '');
INSERT INTO public.answers VALUES (1, 2, 1, 11, 'ok', '["email-0","email-1","email-2","email-3","email-4"]', '');
INSERT INTO public.answers VALUES (1, 3, 1, 11, 'ok', '["refund-0","refund-1","refund-2","refund-3","refund-4"]', '');
INSERT INTO public.answers VALUES (1, 4, 1, 11, 'ok', '["invoice-0","invoice-1","invoice-2","invoice-3","invoice-4"]', '');
INSERT INTO public.answers VALUES (1, 1, 11, 13, 'failed', '[]', 'HTTP 503 Service Unavailable: down');
INSERT INTO public.answers VALUES (1, 2, 11, 13, 'failed', '[]', 'HTTP 503 Service Unavailable: down');
INSERT INTO public.answers VALUES (1, 3, 11, 13, 'failed', '[]', 'HTTP 503 Service Unavailable: down');
INSERT INTO public.answers VALUES (1, 4, 11, 13, 'failed', '[]', 'HTTP 503 Service Unavailable: down');
INSERT INTO public.answers VALUES (1, 1, 13, 16, 'ok', '["password-0","password-1","password-2","password-3","password-4"]', '');
INSERT INTO public.answers VALUES (1, 2, 13, 16, 'ok', '["email-0","email-1","email-2","email-3","email-4"]', '');
INSERT INTO public.answers VALUES (1, 3, 13, 16, 'ok', '["refund-0","refund-1","refund-2","refund-3","refund-4"]', '');
INSERT INTO public.answers VALUES (1, 4, 13, 16, 'ok', '["invoice-0","invoice-1","invoice-2","invoice-3","invoice-4"]', '');
INSERT INTO public.answers VALUES (1, 1, 16, NULL, 'ok', '["password-2","password-3","password-4"]', '');
INSERT INTO public.answers VALUES (1, 2, 16, NULL, 'ok', '["email-2","email-3","email-4"]', '');
INSERT INTO public.answers VALUES (1, 3, 16, NULL, 'ok', '["refund-2","refund-3","refund-4"]', '');
INSERT INTO public.answers VALUES (1, 4, 16, NULL, 'ok', '["invoice-2","invoice-3","invoice-4"]', '');
INSERT INTO public.deploys VALUES (1, 'help', '2025-03-03 15:00:00.249999+00', 'v2.1');
INSERT INTO public.documents VALUES (1, 'a8c3a5cce9f170b6', 'email-0', 'Title of email-0', 'Text of email-0');
INSERT INTO public.documents VALUES (1, 'e8420c12ab303d24', 'email-1', 'Title of email-1', 'Text of email-1');
INSERT INTO public.documents VALUES (1, '1acaab05c480adcf', 'email-2', 'Title of email-2', 'Text of email-2');
INSERT INTO public.documents VALUES (1, '58ccb03af80ce51a', 'email-3', 'Title of email-3', 'Text of email-3');
INSERT INTO public.documents VALUES (1, '42990605f68673d3', 'email-4', 'Title of email-4', 'Text of email-4');
INSERT INTO public.documents VALUES (1, 'd9eeda017c6d7322', 'refund-0', 'Title of refund-0', 'Text of refund-0');
INSERT INTO public.documents VALUES (1, '9c018ca5c502f8b5', 'refund-1', 'Title of refund-1', 'Text of refund-1');
INSERT INTO public.documents VALUES (1, 'cdeb2961b39adaee', 'refund-2', 'Title of refund-2', 'Text of refund-2');
INSERT INTO public.documents VALUES (1, 'b5324a060ab249bf', 'refund-3', 'Title of refund-3', 'Text of refund-3');
INSERT INTO public.documents VALUES (1, '858aaf78376fe637', 'refund-4', 'Title of refund-4', 'Text of refund-4');
INSERT INTO public.documents VALUES (1, 'b38031c946f46c69', 'password-0', 'Title of password-0', 'Text of password-0');
INSERT INTO public.documents VALUES (1, 'e662bbbf657343e5', 'password-1', 'Title of password-1', 'Text of password-1');
INSERT INTO public.documents VALUES (1, 'f13304c529421e0a', 'password-2', 'Title of password-2', 'Text of password-2');
INSERT INTO public.documents VALUES (1, '33861ec43605c11e', 'password-3', 'Title of password-3', 'Text of password-3');
INSERT INTO public.documents VALUES (1, '4f27a13ed32f1de0', 'password-4', 'Title of password-4', 'Text of password-4');
INSERT INTO public.documents VALUES (1, '227750f68160f1f4', 'invoice-0', 'Title of invoice-0', 'Text of invoice-0');
INSERT INTO public.documents VALUES (1, '09811f1acd9f9a42', 'invoice-1', 'Title of invoice-1', 'Text of invoice-1');
INSERT INTO public.documents VALUES (1, '85954dcba6a4c6d7', 'invoice-2', 'Title of invoice-2', 'Text of invoice-2');
INSERT INTO public.documents VALUES (1, '5c8d1b8fab33f94a', 'invoice-3', 'Title of invoice-3', 'Text of invoice-3');
INSERT INTO public.documents VALUES (1, '617abea975f79c16', 'invoice-4', 'Title of invoice-4', 'Text of invoice-4');
INSERT INTO public.incidents VALUES ('6fde5ddfdf00d7c7', 1, '2025-03-03 12:00:00.249999+00', 12, '{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 4 of 4 queries failed or were answered in part (limit 5%)","description":"4 x HTTP 503 Service Unavailable: down\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"}', 'help: the retriever answers again', '2025-03-03 14:00:00.249999+00', NULL, NULL);
INSERT INTO public.incidents VALUES ('afa902a8f8080e32', 1, '2025-03-03 17:00:00.249999+00', 17, '{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by topic"},"annotations":{"summary":"help: precision@3 is 0.333 for topic=account, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned; up: password-3, unjudged, at rank 2)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned; up: email-3, unjudged, at rank 2)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned; up: refund-3, unjudged, at rank 2)\nBreached by topic: account (0.333), billing (0.333).\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/afa902a8f8080e32"}', '', NULL, 15, 'precision@3');
INSERT INTO public.incidents VALUES ('8f19bfafe9d9fca4', 1, '2025-03-03 17:00:00.249999+00', 17, '{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, ndcg@10 went from 1.000 to 0.469: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.47 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.47 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.47 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.\nAlso among the worst: \"invoice\" (0.469).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help","value":"0.469279","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/8f19bfafe9d9fca4"}', '', NULL, 15, 'ndcg@10');
INSERT INTO public.incidents VALUES ('b41de6210e90bd2f', 1, '2025-03-03 17:00:00.249999+00', 17, '{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"error","rule":"recall@10"},"annotations":{"summary":"help: recall@10 is 0.333, expected >= 0.9","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, recall@10 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b41de6210e90bd2f"}', '', NULL, 15, 'recall@10');
INSERT INTO public.incidents VALUES ('b21720434f28864b', 1, '2025-03-03 18:00:00.249999+00', 18, '{"labels":{"team":"search","alertname":"RetrievalErrorBudgetAtRisk","monitor":"help","severity":"warning","rule":"precision@3 by topic"},"annotations":{"summary":"help: the error budget of precision@3 by topic is spent","description":"The rule passed 86.67% of the measured time; its objective is 99% over 7d.\nBudget left: -19%. Burn rate: 13.3. Measured: 9% of the window."},"starts_at":"2025-03-03T18:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b21720434f28864b"}', '', NULL, NULL, NULL);
INSERT INTO public.judgment_sets VALUES (1, 'b0e8c3c44ab8a914a3adbfb04feedeca', '\x78016dce410e83201005d0bbcc5a1bed92ab10d3508acd240816c42e8c77af0a83a471c5fcf9e16516f804e55079609cc328bcff5af782aa181798ec88121808296d3013acd592fbba01d6de9af343ddfe2feec762ed2a0e6a10a8373dbdd7f45166372642632a44a7fa60f6836938cd276a8de67d9c1bdb8ca6486a8a058b66b628d5e6e6e91a4e759629134d99ec6ebf54ab5998e9d13b3b003341ebf5073f2c7c7a');
INSERT INTO public.latencies VALUES (1, 1, '\xd01f731dfa1dfc1d');
INSERT INTO public.latencies VALUES (1, 2, '\x6a1ce61d6e1dae1f');
INSERT INTO public.latencies VALUES (1, 3, '\xb51d451d1a1db91d');
INSERT INTO public.latencies VALUES (1, 4, '\xba1bab1ce71a421c');
INSERT INTO public.latencies VALUES (1, 5, '\xdd1b2f19181ac21a');
INSERT INTO public.latencies VALUES (1, 6, '\x461b3f1b371c3d1c');
INSERT INTO public.latencies VALUES (1, 7, '\xc31a3420f01f1a20');
INSERT INTO public.latencies VALUES (1, 8, '\xe01b6b19fd1ae51e');
INSERT INTO public.latencies VALUES (1, 9, '\x011cc41c6a18021d');
INSERT INTO public.latencies VALUES (1, 10, '\x421c431a4b19751a');
INSERT INTO public.latencies VALUES (1, 11, '\x007e007e007e007e');
INSERT INTO public.latencies VALUES (1, 12, '\x007e007e007e007e');
INSERT INTO public.latencies VALUES (1, 13, '\x211ec11cb91cf21c');
INSERT INTO public.latencies VALUES (1, 14, '\xa31c281c8f1cf41c');
INSERT INTO public.latencies VALUES (1, 15, '\x7c1cb51b5e1b961b');
INSERT INTO public.latencies VALUES (1, 16, '\x8e1cc91b7f1ac919');
INSERT INTO public.latencies VALUES (1, 17, '\xac1a2f1b8b1c011c');
INSERT INTO public.latencies VALUES (1, 18, '\x331aa91aa11a741a');
INSERT INTO public.means VALUES (2, 1, 1);
INSERT INTO public.means VALUES (3, 1, 1);
INSERT INTO public.means VALUES (4, 1, 1);
INSERT INTO public.means VALUES (5, 1, 1);
INSERT INTO public.means VALUES (6, 1, 1);
INSERT INTO public.means VALUES (2, 2, 1);
INSERT INTO public.means VALUES (3, 2, 1);
INSERT INTO public.means VALUES (4, 2, 1);
INSERT INTO public.means VALUES (5, 2, 1);
INSERT INTO public.means VALUES (6, 2, 1);
INSERT INTO public.means VALUES (2, 3, 1);
INSERT INTO public.means VALUES (3, 3, 1);
INSERT INTO public.means VALUES (4, 3, 1);
INSERT INTO public.means VALUES (5, 3, 1);
INSERT INTO public.means VALUES (6, 3, 1);
INSERT INTO public.means VALUES (2, 4, 1);
INSERT INTO public.means VALUES (3, 4, 1);
INSERT INTO public.means VALUES (4, 4, 1);
INSERT INTO public.means VALUES (5, 4, 1);
INSERT INTO public.means VALUES (6, 4, 1);
INSERT INTO public.means VALUES (2, 5, 1);
INSERT INTO public.means VALUES (3, 5, 1);
INSERT INTO public.means VALUES (4, 5, 1);
INSERT INTO public.means VALUES (5, 5, 1);
INSERT INTO public.means VALUES (6, 5, 1);
INSERT INTO public.means VALUES (2, 6, 1);
INSERT INTO public.means VALUES (3, 6, 1);
INSERT INTO public.means VALUES (4, 6, 1);
INSERT INTO public.means VALUES (5, 6, 1);
INSERT INTO public.means VALUES (6, 6, 1);
INSERT INTO public.means VALUES (2, 7, 1);
INSERT INTO public.means VALUES (3, 7, 1);
INSERT INTO public.means VALUES (4, 7, 1);
INSERT INTO public.means VALUES (5, 7, 1);
INSERT INTO public.means VALUES (6, 7, 1);
INSERT INTO public.means VALUES (2, 8, 1);
INSERT INTO public.means VALUES (3, 8, 1);
INSERT INTO public.means VALUES (4, 8, 1);
INSERT INTO public.means VALUES (5, 8, 1);
INSERT INTO public.means VALUES (6, 8, 1);
INSERT INTO public.means VALUES (2, 9, 1);
INSERT INTO public.means VALUES (3, 9, 1);
INSERT INTO public.means VALUES (4, 9, 1);
INSERT INTO public.means VALUES (5, 9, 1);
INSERT INTO public.means VALUES (6, 9, 1);
INSERT INTO public.means VALUES (2, 10, 1);
INSERT INTO public.means VALUES (3, 10, 1);
INSERT INTO public.means VALUES (4, 10, 1);
INSERT INTO public.means VALUES (5, 10, 1);
INSERT INTO public.means VALUES (6, 10, 1);
INSERT INTO public.means VALUES (2, 13, 1);
INSERT INTO public.means VALUES (3, 13, 1);
INSERT INTO public.means VALUES (4, 13, 1);
INSERT INTO public.means VALUES (5, 13, 1);
INSERT INTO public.means VALUES (6, 13, 1);
INSERT INTO public.means VALUES (2, 14, 1);
INSERT INTO public.means VALUES (3, 14, 1);
INSERT INTO public.means VALUES (4, 14, 1);
INSERT INTO public.means VALUES (5, 14, 1);
INSERT INTO public.means VALUES (6, 14, 1);
INSERT INTO public.means VALUES (2, 15, 1);
INSERT INTO public.means VALUES (3, 15, 1);
INSERT INTO public.means VALUES (4, 15, 1);
INSERT INTO public.means VALUES (5, 15, 1);
INSERT INTO public.means VALUES (6, 15, 1);
INSERT INTO public.means VALUES (2, 16, 0.3333333333333333);
INSERT INTO public.means VALUES (3, 16, 0.3333333333333333);
INSERT INTO public.means VALUES (4, 16, 1);
INSERT INTO public.means VALUES (5, 16, 0.46927872602275644);
INSERT INTO public.means VALUES (6, 16, 0.3333333333333333);
INSERT INTO public.means VALUES (2, 17, 0.3333333333333333);
INSERT INTO public.means VALUES (3, 17, 0.3333333333333333);
INSERT INTO public.means VALUES (4, 17, 1);
INSERT INTO public.means VALUES (5, 17, 0.46927872602275644);
INSERT INTO public.means VALUES (6, 17, 0.3333333333333333);
INSERT INTO public.means VALUES (2, 18, 0.3333333333333333);
INSERT INTO public.means VALUES (3, 18, 0.3333333333333333);
INSERT INTO public.means VALUES (4, 18, 1);
INSERT INTO public.means VALUES (5, 18, 0.46927872602275644);
INSERT INTO public.means VALUES (6, 18, 0.3333333333333333);
INSERT INTO public.monitors VALUES (1, 'help', 18, '{"latest":{"run_id":18,"started_at":"2025-03-03T18:00:00.249999Z","duration":0.0,"counts":[4,0,0],"partial":0,"scores":{"precision@3":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"recall@10":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"mrr@10":{"mean":1.0,"quantiles":{"0.0":1.0,"0.1":1.0,"0.5":1.0,"0.9":1.0,"0.95":1.0,"0.99":1.0,"1.0":1.0},"under":{"0.1":0.0,"0.25":0.0,"0.5":0.0,"0.75":0.0,"1.0":0.0}},"ndcg@10":{"mean":0.46927872602275644,"quantiles":{"0.0":0.46927872602275644,"0.1":0.46927872602275644,"0.5":0.46927872602275644,"0.9":0.46927872602275644,"0.95":0.46927872602275644,"0.99":0.46927872602275644,"1.0":0.46927872602275644},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}},"recall@3":{"mean":0.3333333333333333,"quantiles":{"0.0":0.3333333333333333,"0.1":0.3333333333333333,"0.5":0.3333333333333333,"0.9":0.3333333333333333,"0.95":0.3333333333333333,"0.99":0.3333333333333333,"1.0":0.3333333333333333},"under":{"0.1":0.0,"0.25":0.0,"0.5":1.0,"0.75":1.0,"1.0":1.0}}},"latencies":{"":{"mean":0.003166305499973987,"quantiles":{"0.0":0.003026977999979863,"0.1":0.0030640261999906214,"0.5":0.0031934009999758928,"0.9":0.0032469083999558277,"0.95":0.0032491751999600637,"0.99":0.0032509886399634523,"1.0":0.0032514419999642996},"under":{}}},"rules":{"critical:precision@3 by topic":{"verdict":"breach","value":0.3333333333333333,"groups":[["account","breach",0.3333333333333333],["billing","breach",0.3333333333333333]],"reason":"Breached for topic ''account'', ''billing''.","budget":{"compliance":0.8666666666666667,"left":-0.19047619047618936,"coverage":0.08928571428571429,"burn_rate":13.333333333333321,"at_risk":true}},"warning:no_regression(ndcg@10)":{"verdict":"breach","value":0.46927872602275644,"groups":[],"reason":"ndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.","budget":null},"error:recall@10":{"verdict":"breach","value":0.3333333333333333,"groups":[],"reason":"","budget":null}},"last_success_at":"2025-03-03T18:00:00.249999Z","judgments_digest":"b0e8c3c44ab8a914a3adbfb04feedeca","notes":["Every answer stops at 3 hits, short of the k in recall@10, mrr@10, ndcg@10. Retrieve 10, or measure at k = 3."]},"last_slot":"2025-03-03T15:00:00Z","recheck_at":null,"alerts":{"RetrieverUnavailable/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":6,"relapsed":false,"resolved_at":"2025-03-03T14:00:00.249999Z"},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalQueriesFailing/":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false],"passes":16,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalSLOBreach/critical:precision@3 by topic":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T16:00:00.249999Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by topic"},"annotations":{"summary":"help: precision@3 is 0.333 for topic=account, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned; up: password-3, unjudged, at rank 2)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned; up: email-3, unjudged, at rank 2)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned; up: refund-3, unjudged, at rank 2)\nBreached by topic: account (0.333), billing (0.333).\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/afa902a8f8080e32"},"incident":"afa902a8f8080e32","page":{"key":"afa902a8f8080e32","opened_at":"2025-03-03T17:00:00.249999Z"},"told":{"webhook":"2025-03-03T17:00:00.249999Z","pagerduty":"2025-03-03T17:00:00.249999Z"},"told_groups":{"account":0,"billing":0},"held":false},"RetrievalRuleUndecided/precision@3 by topic":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":16,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalErrorBudgetAtRisk/precision@3 by topic":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,false,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T17:00:00.249999Z","alert":{"labels":{"team":"search","alertname":"RetrievalErrorBudgetAtRisk","monitor":"help","severity":"warning","rule":"precision@3 by topic"},"annotations":{"summary":"help: the error budget of precision@3 by topic is spent","description":"The rule passed 86.67% of the measured time; its objective is 99% over 7d.\nBudget left: -19%. Burn rate: 13.3. Measured: 9% of the window."},"starts_at":"2025-03-03T18:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b21720434f28864b"},"incident":"b21720434f28864b","page":{"key":"b21720434f28864b","opened_at":"2025-03-03T18:00:00.249999Z"},"told":{"webhook":"2025-03-03T18:00:00.249999Z","pagerduty":"2025-03-03T18:00:00.249999Z"},"told_groups":{},"held":false},"RetrievalSLOBreach/warning:no_regression(ndcg@10)":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T16:00:00.249999Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, ndcg@10 went from 1.000 to 0.469: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.47 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.47 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.47 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.\nAlso among the worst: \"invoice\" (0.469).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help","value":"0.469279","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/8f19bfafe9d9fca4"},"incident":"8f19bfafe9d9fca4","page":{"key":"8f19bfafe9d9fca4","opened_at":"2025-03-03T17:00:00.249999Z"},"told":{"webhook":"2025-03-03T17:00:00.249999Z","pagerduty":"2025-03-03T17:00:00.249999Z"},"told_groups":{},"held":false},"RetrievalRuleUndecided/no_regression(ndcg@10)":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":16,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false},"RetrievalSLOBreach/error:recall@10":{"streak":{"firing":true,"unsettled":false,"recent":[false,false,false,true,true,true],"passes":0,"relapsed":false,"resolved_at":null},"began_at":"2025-03-03T16:00:00.249999Z","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"error","rule":"recall@10"},"annotations":{"summary":"help: recall@10 is 0.333, expected >= 0.9","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, recall@10 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b41de6210e90bd2f"},"incident":"b41de6210e90bd2f","page":null,"told":{},"told_groups":{},"held":true},"RetrievalRuleUndecided/recall@10":{"streak":{"firing":false,"unsettled":false,"recent":[false,false,false,false,false,false],"passes":16,"relapsed":false,"resolved_at":null},"began_at":null,"alert":null,"incident":"","page":null,"told":{},"told_groups":{},"held":false}},"failure_runs":{},"memos":{"warning:no_regression(ndcg@10)":{"runs":[5,6,7,8,9,10,13,14,15,16],"state":{"subject":"ndcg@10 by None where []","read_to":17,"awaits":true,"window":[5,6,7,8,9,10,13,14,15],"learned":13,"missed":3,"anchors":[[7,8,8,7]],"witness":null,"usual":{},"incidents":{"":[16,"vanished","8 of 20 steady top results vanished, where usually none would",0.5307212739772436,[]]}}}},"baselines":{"critical:precision@3 by topic":15,"warning:no_regression(ndcg@10)":15,"error:recall@10":15},"config_name":"monitor.yaml","destinations":{"webhook":"webhook:89d17a","pagerduty":"pagerduty:602940"}}');
INSERT INTO public.outbox VALUES (1, 'webhook', '2025-03-03 12:00:00.249999+00', '{"receiver":"webhook","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 4 of 4 queries failed or were answered in part (limit 5%)","description":"4 x HTTP 503 Service Unavailable: down\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"},"page_key":"6fde5ddfdf00d7c7","page_stays_open":false}', '2025-03-03 12:00:00.249999+00');
INSERT INTO public.outbox VALUES (2, 'pagerduty', '2025-03-03 12:00:00.249999+00', '{"receiver":"pagerduty","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: 4 of 4 queries failed or were answered in part (limit 5%)","description":"4 x HTTP 503 Service Unavailable: down\nBegan 2025-03-03 11:00:00 UTC. Failed queries are not scored."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"},"page_key":"6fde5ddfdf00d7c7","page_stays_open":false}', '2025-03-03 12:00:00.249999+00');
INSERT INTO public.outbox VALUES (3, 'webhook', '2025-03-03 14:00:00.249999+00', '{"receiver":"webhook","occasion":"resolved","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: the retriever answers again","description":"Now 0 of 4 queries failed or were answered in part."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":"2025-03-03T14:00:00.249999Z","link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"},"page_key":"6fde5ddfdf00d7c7","page_stays_open":false}', '2025-03-03 14:00:00.249999+00');
INSERT INTO public.outbox VALUES (4, 'pagerduty', '2025-03-03 14:00:00.249999+00', '{"receiver":"pagerduty","occasion":"resolved","alert":{"labels":{"team":"search","alertname":"RetrieverUnavailable","monitor":"help","severity":"critical"},"annotations":{"summary":"help: the retriever answers again","description":"Now 0 of 4 queries failed or were answered in part."},"starts_at":"2025-03-03T12:00:00.249999Z","ends_at":"2025-03-03T14:00:00.249999Z","link":"https://monitor.example/incidents/6fde5ddfdf00d7c7"},"page_key":"6fde5ddfdf00d7c7","page_stays_open":false}', '2025-03-03 14:00:00.249999+00');
INSERT INTO public.outbox VALUES (5, 'webhook', '2025-03-03 17:00:00.249999+00', '{"receiver":"webhook","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by topic"},"annotations":{"summary":"help: precision@3 is 0.333 for topic=account, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned; up: password-3, unjudged, at rank 2)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned; up: email-3, unjudged, at rank 2)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned; up: refund-3, unjudged, at rank 2)\nBreached by topic: account (0.333), billing (0.333).\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/afa902a8f8080e32"},"page_key":"afa902a8f8080e32","page_stays_open":false}', '2025-03-03 17:00:00.249999+00');
INSERT INTO public.outbox VALUES (6, 'pagerduty', '2025-03-03 17:00:00.249999+00', '{"receiver":"pagerduty","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"critical","rule":"precision@3 by topic"},"annotations":{"summary":"help: precision@3 is 0.333 for topic=account, expected >= 0.9 (mean recall@3 is 0.333)","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, precision@3 went from 1.000 to 0.333: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.33 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned; up: password-3, unjudged, at rank 2)\n\"email\": 1.00 -> 0.33 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned; up: email-3, unjudged, at rank 2)\n\"refund\": 1.00 -> 0.33 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned; up: refund-3, unjudged, at rank 2)\nBreached by topic: account (0.333), billing (0.333).\nAlso among the worst: \"invoice\" (0.333).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live","value":"0.333333","threshold":"0.9","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/afa902a8f8080e32"},"page_key":"afa902a8f8080e32","page_stays_open":false}', '2025-03-03 17:00:00.249999+00');
INSERT INTO public.outbox VALUES (7, 'webhook', '2025-03-03 17:00:00.249999+00', '{"receiver":"webhook","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, ndcg@10 went from 1.000 to 0.469: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.47 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.47 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.47 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.\nAlso among the worst: \"invoice\" (0.469).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help","value":"0.469279","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/8f19bfafe9d9fca4"},"page_key":"8f19bfafe9d9fca4","page_stays_open":false}', '2025-03-03 17:00:00.249999+00');
INSERT INTO public.outbox VALUES (8, 'pagerduty', '2025-03-03 17:00:00.249999+00', '{"receiver":"pagerduty","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalSLOBreach","monitor":"help","severity":"warning","rule":"no_regression(ndcg@10)"},"annotations":{"summary":"help: ndcg@10 has regressed and is 0.469","description":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest.\nSince run 15, ndcg@10 went from 1.000 to 0.469: of 4 queries, 4 worse and 0 better.\nIt began in run 16, 2025-03-03 16:00 UTC.\nGone: email-0, invoice-0, password-0, refund-0, email-1, invoice-1, password-1, refund-1.\n\"password\": 1.00 -> 0.47 (password-0 was rank 1, now not returned; password-1 was rank 2, now not returned)\n\"email\": 1.00 -> 0.47 (email-0 was rank 1, now not returned; email-1 was rank 2, now not returned)\n\"refund\": 1.00 -> 0.47 (refund-0 was rank 1, now not returned; refund-1 was rank 2, now not returned)\nndcg@10 is 0.4693 against a usual 1: when it began, 8 of 20 steady top results vanished, where usually none would; 0% of those results are back.\nAlso among the worst: \"invoice\" (0.469).\nFirst breached 2025-03-03 16:00:00 UTC.\nRepeat the worst query: retrieval-monitor explain /etc/retrieval-monitor/monitor.yaml --monitor help --query password --live\nIf the change is intended: retrieval-monitor accept /etc/retrieval-monitor/monitor.yaml --monitor help","value":"0.469279","cause":"8 documents are gone from every result, 8 of them relevant (email-0, invoice-0, password-0 and 5 more), as after a lost shard or a failed ingest."},"starts_at":"2025-03-03T17:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/8f19bfafe9d9fca4"},"page_key":"8f19bfafe9d9fca4","page_stays_open":false}', '2025-03-03 17:00:00.249999+00');
INSERT INTO public.outbox VALUES (9, 'webhook', '2025-03-03 18:00:00.249999+00', '{"receiver":"webhook","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalErrorBudgetAtRisk","monitor":"help","severity":"warning","rule":"precision@3 by topic"},"annotations":{"summary":"help: the error budget of precision@3 by topic is spent","description":"The rule passed 86.67% of the measured time; its objective is 99% over 7d.\nBudget left: -19%. Burn rate: 13.3. Measured: 9% of the window."},"starts_at":"2025-03-03T18:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b21720434f28864b"},"page_key":"b21720434f28864b","page_stays_open":false}', NULL);
INSERT INTO public.outbox VALUES (10, 'pagerduty', '2025-03-03 18:00:00.249999+00', '{"receiver":"pagerduty","occasion":"fired","alert":{"labels":{"team":"search","alertname":"RetrievalErrorBudgetAtRisk","monitor":"help","severity":"warning","rule":"precision@3 by topic"},"annotations":{"summary":"help: the error budget of precision@3 by topic is spent","description":"The rule passed 86.67% of the measured time; its objective is 99% over 7d.\nBudget left: -19%. Burn rate: 13.3. Measured: 9% of the window."},"starts_at":"2025-03-03T18:00:00.249999Z","ends_at":null,"link":"https://monitor.example/incidents/b21720434f28864b"},"page_key":"b21720434f28864b","page_stays_open":false}', '2025-03-03 18:00:00.249999+00');
INSERT INTO public.queries VALUES (1, 1, 'password', 'password');
INSERT INTO public.queries VALUES (2, 1, 'email', 'email');
INSERT INTO public.queries VALUES (3, 1, 'refund', 'refund');
INSERT INTO public.queries VALUES (4, 1, 'invoice', 'invoice');
INSERT INTO public.runs VALUES (1, 1, 'manual', NULL, '2025-03-03 01:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (2, 1, 'manual', NULL, '2025-03-03 02:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (3, 1, 'manual', NULL, '2025-03-03 03:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (4, 1, 'manual', NULL, '2025-03-03 04:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (5, 1, 'manual', NULL, '2025-03-03 05:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (6, 1, 'manual', NULL, '2025-03-03 06:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (7, 1, 'manual', NULL, '2025-03-03 07:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (8, 1, 'manual', NULL, '2025-03-03 08:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (9, 1, 'manual', NULL, '2025-03-03 09:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (10, 1, 'manual', NULL, '2025-03-03 10:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (11, 1, 'manual', NULL, '2025-03-03 11:00:00.249999+00', 0, 1, '[""]', 0, 4, 0);
INSERT INTO public.runs VALUES (12, 1, 'manual', NULL, '2025-03-03 12:00:00.249999+00', 0, 1, '[""]', 0, 4, 0);
INSERT INTO public.runs VALUES (13, 1, 'manual', NULL, '2025-03-03 13:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (14, 1, 'manual', NULL, '2025-03-03 14:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (15, 1, 'schedule', 1741014000000, '2025-03-03 15:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (16, 1, 'manual', NULL, '2025-03-03 16:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (17, 1, 'manual', NULL, '2025-03-03 17:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.runs VALUES (18, 1, 'manual', NULL, '2025-03-03 18:00:00.249999+00', 0, 1, '[""]', 4, 0, 0);
INSERT INTO public.scores VALUES (2, 1, 1, 11, 1);
INSERT INTO public.scores VALUES (2, 2, 1, 11, 1);
INSERT INTO public.scores VALUES (2, 3, 1, 11, 1);
INSERT INTO public.scores VALUES (2, 4, 1, 11, 1);
INSERT INTO public.scores VALUES (5, 1, 1, 11, 1);
INSERT INTO public.scores VALUES (5, 2, 1, 11, 1);
INSERT INTO public.scores VALUES (5, 3, 1, 11, 1);
INSERT INTO public.scores VALUES (5, 4, 1, 11, 1);
INSERT INTO public.scores VALUES (4, 1, 1, 11, 1);
INSERT INTO public.scores VALUES (4, 2, 1, 11, 1);
INSERT INTO public.scores VALUES (4, 3, 1, 11, 1);
INSERT INTO public.scores VALUES (4, 4, 1, 11, 1);
INSERT INTO public.scores VALUES (6, 1, 1, 11, 1);
INSERT INTO public.scores VALUES (6, 2, 1, 11, 1);
INSERT INTO public.scores VALUES (6, 3, 1, 11, 1);
INSERT INTO public.scores VALUES (6, 4, 1, 11, 1);
INSERT INTO public.scores VALUES (3, 1, 1, 11, 1);
INSERT INTO public.scores VALUES (3, 2, 1, 11, 1);
INSERT INTO public.scores VALUES (3, 3, 1, 11, 1);
INSERT INTO public.scores VALUES (3, 4, 1, 11, 1);
INSERT INTO public.scores VALUES (4, 1, 13, NULL, 1);
INSERT INTO public.scores VALUES (4, 2, 13, NULL, 1);
INSERT INTO public.scores VALUES (4, 3, 13, NULL, 1);
INSERT INTO public.scores VALUES (4, 4, 13, NULL, 1);
INSERT INTO public.scores VALUES (2, 1, 13, 16, 1);
INSERT INTO public.scores VALUES (2, 2, 13, 16, 1);
INSERT INTO public.scores VALUES (2, 3, 13, 16, 1);
INSERT INTO public.scores VALUES (2, 4, 13, 16, 1);
INSERT INTO public.scores VALUES (2, 1, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (2, 2, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (2, 3, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (2, 4, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (5, 1, 13, 16, 1);
INSERT INTO public.scores VALUES (5, 2, 13, 16, 1);
INSERT INTO public.scores VALUES (5, 3, 13, 16, 1);
INSERT INTO public.scores VALUES (5, 4, 13, 16, 1);
INSERT INTO public.scores VALUES (5, 1, 16, NULL, 0.46927872602275644);
INSERT INTO public.scores VALUES (5, 2, 16, NULL, 0.46927872602275644);
INSERT INTO public.scores VALUES (5, 3, 16, NULL, 0.46927872602275644);
INSERT INTO public.scores VALUES (5, 4, 16, NULL, 0.46927872602275644);
INSERT INTO public.scores VALUES (6, 1, 13, 16, 1);
INSERT INTO public.scores VALUES (6, 2, 13, 16, 1);
INSERT INTO public.scores VALUES (6, 3, 13, 16, 1);
INSERT INTO public.scores VALUES (6, 4, 13, 16, 1);
INSERT INTO public.scores VALUES (6, 1, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (6, 2, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (6, 3, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (6, 4, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (3, 1, 13, 16, 1);
INSERT INTO public.scores VALUES (3, 2, 13, 16, 1);
INSERT INTO public.scores VALUES (3, 3, 13, 16, 1);
INSERT INTO public.scores VALUES (3, 4, 13, 16, 1);
INSERT INTO public.scores VALUES (3, 1, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (3, 2, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (3, 3, 16, NULL, 0.3333333333333333);
INSERT INTO public.scores VALUES (3, 4, 16, NULL, 0.3333333333333333);
INSERT INTO public.series VALUES (1, 1, 'stage', '');
INSERT INTO public.series VALUES (2, 1, 'measure', 'precision@3');
INSERT INTO public.series VALUES (3, 1, 'measure', 'recall@10');
INSERT INTO public.series VALUES (4, 1, 'measure', 'mrr@10');
INSERT INTO public.series VALUES (5, 1, 'measure', 'ndcg@10');
INSERT INTO public.series VALUES (6, 1, 'measure', 'recall@3');
INSERT INTO public.series VALUES (7, 1, 'rule', 'critical:precision@3 by topic');
INSERT INTO public.series VALUES (8, 1, 'rule', 'warning:no_regression(ndcg@10)');
INSERT INTO public.series VALUES (9, 1, 'rule', 'error:recall@10');
INSERT INTO public.silences VALUES (1, '2025-03-03 15:00:00.249999+00', '2025-03-05 15:00:00.249999+00', '{"rule":["recall@10"]}', 're-index');
INSERT INTO public.spans VALUES (2, 8, '2025-03-03 01:00:00.249999+00', '2025-03-03 10:00:00.249999+00', 'learning');
INSERT INTO public.spans VALUES (1, 7, '2025-03-03 01:00:00.249999+00', '2025-03-03 11:00:00.249999+00', 'pass');
INSERT INTO public.spans VALUES (4, 8, '2025-03-03 10:00:00.249999+00', '2025-03-03 11:00:00.249999+00', 'pass');
INSERT INTO public.spans VALUES (3, 9, '2025-03-03 01:00:00.249999+00', '2025-03-03 11:00:00.249999+00', 'pass');
INSERT INTO public.spans VALUES (5, 7, '2025-03-03 11:00:00.249999+00', '2025-03-03 13:00:00.249999+00', 'unknown');
INSERT INTO public.spans VALUES (6, 8, '2025-03-03 11:00:00.249999+00', '2025-03-03 13:00:00.249999+00', 'unknown');
INSERT INTO public.spans VALUES (7, 9, '2025-03-03 11:00:00.249999+00', '2025-03-03 13:00:00.249999+00', 'unknown');
INSERT INTO public.spans VALUES (8, 7, '2025-03-03 13:00:00.249999+00', '2025-03-03 16:00:00.249999+00', 'pass');
INSERT INTO public.spans VALUES (9, 8, '2025-03-03 13:00:00.249999+00', '2025-03-03 16:00:00.249999+00', 'pass');
INSERT INTO public.spans VALUES (10, 9, '2025-03-03 13:00:00.249999+00', '2025-03-03 16:00:00.249999+00', 'pass');
INSERT INTO public.spans VALUES (11, 7, '2025-03-03 16:00:00.249999+00', '2025-03-03 21:00:00+00', 'breach');
INSERT INTO public.spans VALUES (12, 8, '2025-03-03 16:00:00.249999+00', '2025-03-03 21:00:00+00', 'breach');
INSERT INTO public.spans VALUES (13, 9, '2025-03-03 16:00:00.249999+00', '2025-03-03 21:00:00+00', 'breach');
INSERT INTO public.verdicts VALUES (7, 1, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 1, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 1, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 2, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 2, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 2, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 3, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 3, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 3, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 4, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 4, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 4, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 5, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 5, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 5, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 6, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 6, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 6, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 7, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 7, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 7, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 8, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 8, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 8, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 9, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 9, 'learning', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 9, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 10, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 10, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 10, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 11, 'unknown', NULL, '{"account":["unknown",null],"billing":["unknown",null]}');
INSERT INTO public.verdicts VALUES (8, 11, 'unknown', NULL, NULL);
INSERT INTO public.verdicts VALUES (9, 11, 'unknown', NULL, NULL);
INSERT INTO public.verdicts VALUES (7, 12, 'unknown', NULL, '{"account":["unknown",null],"billing":["unknown",null]}');
INSERT INTO public.verdicts VALUES (8, 12, 'unknown', NULL, NULL);
INSERT INTO public.verdicts VALUES (9, 12, 'unknown', NULL, NULL);
INSERT INTO public.verdicts VALUES (7, 13, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 13, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 13, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 14, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 14, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 14, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 15, 'pass', 1, '{"account":["pass",1.0],"billing":["pass",1.0]}');
INSERT INTO public.verdicts VALUES (8, 15, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (9, 15, 'pass', 1, NULL);
INSERT INTO public.verdicts VALUES (7, 16, 'breach', 0.3333333333333333, '{"account":["breach",0.3333333333333333],"billing":["breach",0.3333333333333333]}');
INSERT INTO public.verdicts VALUES (8, 16, 'breach', 0.46927872602275644, NULL);
INSERT INTO public.verdicts VALUES (9, 16, 'breach', 0.3333333333333333, NULL);
INSERT INTO public.verdicts VALUES (7, 17, 'breach', 0.3333333333333333, '{"account":["breach",0.3333333333333333],"billing":["breach",0.3333333333333333]}');
INSERT INTO public.verdicts VALUES (8, 17, 'breach', 0.46927872602275644, NULL);
INSERT INTO public.verdicts VALUES (9, 17, 'breach', 0.3333333333333333, NULL);
INSERT INTO public.verdicts VALUES (7, 18, 'breach', 0.3333333333333333, '{"account":["breach",0.3333333333333333],"billing":["breach",0.3333333333333333]}');
INSERT INTO public.verdicts VALUES (8, 18, 'breach', 0.46927872602275644, NULL);
INSERT INTO public.verdicts VALUES (9, 18, 'breach', 0.3333333333333333, NULL);
SELECT pg_catalog.setval('public.deploys_id_seq', 1, true);
SELECT pg_catalog.setval('public.judgment_sets_id_seq', 1, true);
SELECT pg_catalog.setval('public.monitors_id_seq', 1, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 10, true);
SELECT pg_catalog.setval('public.queries_id_seq', 4, true);
SELECT pg_catalog.setval('public.runs_id_seq', 18, true);
SELECT pg_catalog.setval('public.series_id_seq', 9, true);
SELECT pg_catalog.setval('public.silences_id_seq', 1, true);
SELECT pg_catalog.setval('public.spans_id_seq', 13, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (series_id, query_key, since_run);
ALTER TABLE ONLY public.deploys
    ADD CONSTRAINT deploys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (monitor_id, id_hash);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.judgment_sets
    ADD CONSTRAINT judgment_sets_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.judgment_sets
    ADD CONSTRAINT judgment_sets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.latencies
    ADD CONSTRAINT latencies_pkey PRIMARY KEY (series_id, run_id);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.means
    ADD CONSTRAINT means_pkey PRIMARY KEY (series_id, run_id);
ALTER TABLE ONLY public.monitors
    ADD CONSTRAINT monitors_name_key UNIQUE (name);
ALTER TABLE ONLY public.monitors
    ADD CONSTRAINT monitors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queries
    ADD CONSTRAINT queries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.scores
    ADD CONSTRAINT scores_pkey PRIMARY KEY (series_id, query_key, since_run);
ALTER TABLE ONLY public.series
    ADD CONSTRAINT series_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.silences
    ADD CONSTRAINT silences_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.spans
    ADD CONSTRAINT spans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT verdicts_pkey PRIMARY KEY (series_id, run_id);
CREATE INDEX deploys_by_time ON public.deploys USING btree (deployed_at);
CREATE INDEX incidents_by_end ON public.incidents USING btree (monitor_id, ended_at);
CREATE INDEX outbox_pending ON public.outbox USING btree (receiver, id) WHERE (finished_at IS NULL);
CREATE INDEX queries_by_monitor ON public.queries USING btree (monitor_id);
CREATE UNIQUE INDEX runs_by_slot ON public.runs USING btree (monitor_id, slot_ms);
CREATE INDEX runs_by_time ON public.runs USING btree (monitor_id, started_at);
CREATE INDEX runs_in_order ON public.runs USING btree (monitor_id, id);
CREATE UNIQUE INDEX series_by_name ON public.series USING btree (monitor_id, kind, name);
CREATE INDEX silences_by_end ON public.silences USING btree (ends_at);
CREATE INDEX spans_by_end ON public.spans USING btree (series_id, ended_at);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_monitor_id_fkey FOREIGN KEY (monitor_id) REFERENCES public.monitors(id);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_monitor_id_fkey FOREIGN KEY (monitor_id) REFERENCES public.monitors(id);
ALTER TABLE ONLY public.queries
    ADD CONSTRAINT queries_monitor_id_fkey FOREIGN KEY (monitor_id) REFERENCES public.monitors(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_judgment_set_id_fkey FOREIGN KEY (judgment_set_id) REFERENCES public.judgment_sets(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_monitor_id_fkey FOREIGN KEY (monitor_id) REFERENCES public.monitors(id);
ALTER TABLE ONLY public.series
    ADD CONSTRAINT series_monitor_id_fkey FOREIGN KEY (monitor_id) REFERENCES public.monitors(id);
ALTER TABLE ONLY public.spans
    ADD CONSTRAINT spans_series_id_fkey FOREIGN KEY (series_id) REFERENCES public.series(id);
