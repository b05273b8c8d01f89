-- +goose Up

-- One row that only a migration writes, so its xmin changes if the data is restored.
CREATE TABLE nearby_store (
    format integer NOT NULL
);
INSERT INTO nearby_store VALUES (1);

CREATE TABLE nearby_rows (
    tbl   text COLLATE "C",
    key   bytea,
    value bytea NOT NULL,
    PRIMARY KEY (tbl, key)
);

-- A counter is the sum of its rows, so that adding to it only ever inserts.
CREATE TABLE nearby_counts (
    name  bytea NOT NULL,
    delta bigint NOT NULL
);
CREATE INDEX ON nearby_counts (name);

-- Always empty. Writers lock it together, and one that must run alone locks it exclusively.
CREATE TABLE nearby_gate ();

-- The tables whose changes are logged.
CREATE TABLE nearby_followed (
    tbl text COLLATE "C" PRIMARY KEY
);

-- The keys that each transaction wrote. Values are read from nearby_rows.
CREATE TABLE nearby_changes (
    xid  xid8 NOT NULL DEFAULT pg_current_xact_id(),
    tbl  text COLLATE "C" NOT NULL,
    keys bytea[] NOT NULL
);
CREATE INDEX ON nearby_changes (xid);

-- One row. The changes visible in pruned are gone; those visible in mark go next.
CREATE TABLE nearby_horizon (
    pruned    pg_snapshot NOT NULL,
    mark      pg_snapshot NOT NULL,
    marked_at timestamptz NOT NULL
);
INSERT INTO nearby_horizon VALUES (pg_current_snapshot(), pg_current_snapshot(), now());

-- The planner's statistics would keep samples of rows after they are erased.
ALTER TABLE nearby_rows ALTER key SET STATISTICS 0, ALTER value SET STATISTICS 0;
ALTER TABLE nearby_counts ALTER name SET STATISTICS 0;
ALTER TABLE nearby_changes ALTER keys SET STATISTICS 0;
