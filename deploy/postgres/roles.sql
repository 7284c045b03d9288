-- The daemon's database, its owner, and a role for Grafana that can only read.
-- Run once as a superuser, with psql 15 or later. The postgres image does so at its first start.
\set ON_ERROR_STOP on
\getenv monitor_password MONITOR_DATABASE_PASSWORD
\getenv grafana_password GRAFANA_DATABASE_PASSWORD

CREATE ROLE monitor LOGIN PASSWORD :'monitor_password';
CREATE ROLE monitor_reader LOGIN PASSWORD :'grafana_password';
ALTER ROLE monitor_reader SET statement_timeout = '30s';

CREATE DATABASE monitor OWNER monitor ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE monitor FROM PUBLIC;
GRANT CONNECT ON DATABASE monitor TO monitor_reader;

\connect monitor
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT CREATE ON SCHEMA public TO monitor;
-- The daemon creates its tables and views later, and again at upgrades.
ALTER DEFAULT PRIVILEGES FOR ROLE monitor GRANT SELECT ON TABLES TO monitor_reader;
