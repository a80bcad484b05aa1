-- Tables have singular names and hold ids; views have plural names and hold readable values.
-- Times are milliseconds since 1970-01-01T00:00:00Z.

-- What was asked ---------------------------------------------------------------------------------

CREATE TABLE series (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE snapshot (
    -- Never reused, and no guide to order: order by (started_at, id).
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    series_id      INTEGER NOT NULL REFERENCES series,
    started_at     INTEGER NOT NULL,
    finished_at    INTEGER,
    source_kind    TEXT NOT NULL,
    source         TEXT NOT NULL,
    -- Equal for two crawls of which one may finish the other.
    selection_key  TEXT NOT NULL,
    panel          TEXT,
    sample_size    INTEGER,
    frame          TEXT,
    frame_size     INTEGER NOT NULL,
    -- The 64 bits of an unsigned number.
    seed           INTEGER,
    options        TEXT NOT NULL,
    census_version TEXT NOT NULL,
    client_name    TEXT,
    client_version TEXT,
    selected       INTEGER NOT NULL,
    -- Counted when the snapshot is finished.
    up             INTEGER,
    readable       INTEGER
) STRICT;

CREATE TABLE endpoint (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    -- As listed, with any key in it.
    url          TEXT NOT NULL UNIQUE,
    -- Null when the URL holds nothing to hide.
    redacted_url TEXT,
    operator     TEXT NOT NULL,
    -- The first of the names that it was last listed under.
    name         TEXT
) STRICT;

CREATE UNIQUE INDEX endpoint_by_redacted_url ON endpoint (redacted_url)
    WHERE redacted_url IS NOT NULL;

-- The frozen selection of an unfinished snapshot.
CREATE TABLE selection (
    snapshot_id INTEGER NOT NULL REFERENCES snapshot,
    endpoint_id INTEGER NOT NULL REFERENCES endpoint,
    names       TEXT NOT NULL,
    wire        TEXT,
    PRIMARY KEY (snapshot_id, endpoint_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE panel_member (
    panel       TEXT NOT NULL,
    endpoint_id INTEGER NOT NULL REFERENCES endpoint,
    names       TEXT NOT NULL,
    wire        TEXT,
    PRIMARY KEY (panel, endpoint_id)
) STRICT, WITHOUT ROWID;

-- A run of crawls in one series that selected an endpoint under the same names. `listed_at` is the
-- start of the first of them, `delisted_at` that of the crawl after the last.
CREATE TABLE listing (
    endpoint_id INTEGER NOT NULL REFERENCES endpoint,
    series_id   INTEGER NOT NULL REFERENCES series,
    listed_at   INTEGER NOT NULL,
    delisted_at INTEGER,
    names       TEXT NOT NULL,
    wire        TEXT,
    PRIMARY KEY (endpoint_id, series_id, listed_at)
) STRICT, WITHOUT ROWID;

-- What was seen ----------------------------------------------------------------------------------

-- Bytes as sent, each distinct piece once: `body` is one zstd frame, `digest` the SHA-256 of what
-- it holds.
CREATE TABLE evidence (
    id     INTEGER PRIMARY KEY,
    kind   TEXT NOT NULL,
    digest BLOB NOT NULL,
    body   BLOB NOT NULL,
    UNIQUE (digest, kind)
) STRICT;

-- The next three hold what can be read of a piece of evidence without unpacking it.
CREATE TABLE tool (
    id          INTEGER PRIMARY KEY REFERENCES evidence,
    name        TEXT NOT NULL,
    description TEXT
) STRICT;

CREATE TABLE handshake (
    id             INTEGER PRIMARY KEY REFERENCES evidence,
    server_name    TEXT,
    server_version TEXT
) STRICT;

CREATE TABLE challenge (
    id                    INTEGER PRIMARY KEY REFERENCES evidence,
    www_authenticate      TEXT,
    resource_metadata_url TEXT
) STRICT;

-- A complete tool list with its instructions. Lists that differ only in order are one catalog.
CREATE TABLE catalog (
    id              INTEGER PRIMARY KEY,
    fingerprint     BLOB NOT NULL UNIQUE,
    instructions_id INTEGER REFERENCES evidence
) STRICT;

CREATE TABLE catalog_tool (
    catalog_id INTEGER NOT NULL REFERENCES catalog,
    position   INTEGER NOT NULL,
    tool_id    INTEGER NOT NULL REFERENCES tool,
    PRIMARY KEY (catalog_id, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE outcome (
    id               INTEGER PRIMARY KEY,
    transport        TEXT NOT NULL,
    protocol         TEXT NOT NULL,
    auth             TEXT NOT NULL,
    reason           TEXT,
    http_status      INTEGER,
    wire             TEXT,
    protocol_version TEXT,
    auth_kind        TEXT,
    platform         TEXT NOT NULL,
    -- Words with spaces between them.
    findings         TEXT NOT NULL,
    retried          INTEGER NOT NULL
) STRICT;

CREATE INDEX outcome_by_value ON outcome (reason, http_status, protocol_version, platform, findings);

CREATE TABLE note (
    id            INTEGER PRIMARY KEY,
    redirected_to TEXT,
    detail        TEXT
) STRICT;

CREATE INDEX note_by_value ON note (redirected_to, detail);

-- The one table that grows every night. It needs no index: an endpoint's history is one lookup in
-- each snapshot.
CREATE TABLE observation (
    snapshot_id       INTEGER NOT NULL REFERENCES snapshot,
    endpoint_id       INTEGER NOT NULL REFERENCES endpoint,
    outcome_id        INTEGER NOT NULL REFERENCES outcome,
    -- Null when no complete list was read.
    catalog_id        INTEGER REFERENCES catalog,
    handshake_id      INTEGER REFERENCES handshake,
    latency_ms        INTEGER,
    -- A second read that disagreed with the first. It is what makes an observation unstable.
    second_catalog_id INTEGER REFERENCES catalog,
    observed_at       INTEGER NOT NULL,
    environment_id    INTEGER REFERENCES evidence,
    tools             INTEGER,
    duration_ms       INTEGER,
    challenge_id      INTEGER REFERENCES challenge,
    note_id           INTEGER REFERENCES note,
    -- Whether the visit found out afresh which era of the protocol the server speaks.
    era_checked       INTEGER NOT NULL,
    PRIMARY KEY (snapshot_id, endpoint_id)
) STRICT, WITHOUT ROWID;

-- What follows from it: `census doctor` rebuilds all of these ------------------------------------

-- Where each endpoint stands after the last finished snapshot.
CREATE TABLE latest (
    endpoint_id          INTEGER PRIMARY KEY REFERENCES endpoint,
    -- Of its last crawl, and of the last crawl in which its handshake completed.
    outcome_id           INTEGER REFERENCES outcome,
    handshake_outcome_id INTEGER REFERENCES outcome,
    era_checked_at       INTEGER,
    -- Its last complete list, and the snapshot that read it.
    catalog_id           INTEGER REFERENCES catalog,
    catalog_snapshot_id  INTEGER REFERENCES snapshot
) STRICT;

-- A complete list that is the endpoint's first (no previous snapshot) or is not the same catalog as
-- its previous one. Every other complete list in a finished snapshot is `unchanged`.
CREATE TABLE change (
    snapshot_id          INTEGER NOT NULL REFERENCES snapshot,
    endpoint_id          INTEGER NOT NULL REFERENCES endpoint,
    previous_snapshot_id INTEGER REFERENCES snapshot,
    PRIMARY KEY (snapshot_id, endpoint_id)
) STRICT, WITHOUT ROWID;

-- What the step from one catalog to another means. A value that follows the clock or the
-- environment is only `volatile`, so the days (since 1970) and the environments (0 for none) of the
-- two readings are part of the key.
CREATE TABLE verdict (
    new_catalog_id         INTEGER NOT NULL REFERENCES catalog,
    old_catalog_id         INTEGER NOT NULL REFERENCES catalog,
    new_day                INTEGER NOT NULL,
    old_day                INTEGER NOT NULL,
    new_environment_id     INTEGER NOT NULL,
    old_environment_id     INTEGER NOT NULL,
    rules_version          INTEGER NOT NULL,
    verdict                TEXT NOT NULL,
    hash_changed           INTEGER NOT NULL,
    -- Tools by the hash measure.
    schemas_changed        INTEGER NOT NULL,
    tools_added            INTEGER NOT NULL,
    tools_removed          INTEGER NOT NULL,
    -- Tools of either list by their highest verdict.
    tools_unchanged        INTEGER NOT NULL,
    tools_cosmetic         INTEGER NOT NULL,
    tools_volatile         INTEGER NOT NULL,
    tools_reworded         INTEGER NOT NULL,
    tools_compatible       INTEGER NOT NULL,
    tools_review           INTEGER NOT NULL,
    tools_breaking         INTEGER NOT NULL,
    -- Breaking changes by the kind of their witness.
    witnesses_rejected     INTEGER NOT NULL,
    witnesses_undeclared   INTEGER NOT NULL,
    witnesses_tool_missing INTEGER NOT NULL,
    diff_id                INTEGER NOT NULL REFERENCES diff,
    PRIMARY KEY (
        new_catalog_id, old_catalog_id, new_day, old_day, new_environment_id, old_environment_id
    )
) STRICT, WITHOUT ROWID;

-- The changes behind a verdict, as JSON in one zstd frame.
CREATE TABLE diff (
    id   INTEGER PRIMARY KEY,
    body BLOB NOT NULL
) STRICT;

-- An empty catalog has a row with no score.
CREATE TABLE grade (
    catalog_id    INTEGER PRIMARY KEY REFERENCES catalog,
    rules_version INTEGER NOT NULL,
    score         INTEGER,
    grade         TEXT,
    descriptions  INTEGER,
    naming        INTEGER,
    schema_design INTEGER,
    token_cost    INTEGER,
    tokens        INTEGER,
    -- A JSON object: how often each rule fired.
    findings      TEXT
) STRICT;

-- How many of a catalog's tools are in each capability class.
CREATE TABLE capability (
    catalog_id    INTEGER PRIMARY KEY REFERENCES catalog,
    rules_version INTEGER NOT NULL,
    tools         INTEGER NOT NULL,
    unclassified  INTEGER NOT NULL,
    contradicted  INTEGER NOT NULL,
    -- A JSON object: the number of tools in each class that has any.
    classes       TEXT NOT NULL
) STRICT;

-- Each change with the key of its verdict.
CREATE VIEW change_key AS
SELECT
    c.snapshot_id,
    c.endpoint_id,
    c.previous_snapshot_id,
    n.catalog_id                  AS new_catalog_id,
    o.catalog_id                  AS old_catalog_id,
    n.observed_at / 86400000      AS new_day,
    o.observed_at / 86400000      AS old_day,
    coalesce(n.environment_id, 0) AS new_environment_id,
    coalesce(o.environment_id, 0) AS old_environment_id,
    n.observed_at                 AS new_observed_at,
    o.observed_at                 AS old_observed_at,
    n.handshake_id                AS new_handshake_id,
    o.handshake_id                AS old_handshake_id,
    n.second_catalog_id IS NOT NULL AS unstable
FROM change c
CROSS JOIN observation n ON (n.snapshot_id, n.endpoint_id) = (c.snapshot_id, c.endpoint_id)
CROSS JOIN observation o ON (o.snapshot_id, o.endpoint_id) = (c.previous_snapshot_id, c.endpoint_id);

-- For people -------------------------------------------------------------------------------------

CREATE VIEW snapshots AS
SELECT
    s.id   AS snapshot,
    r.name AS series,
    strftime('%Y-%m-%dT%H:%M:%SZ', s.started_at / 1000, 'unixepoch')  AS started_at,
    strftime('%Y-%m-%dT%H:%M:%SZ', s.finished_at / 1000, 'unixepoch') AS finished_at,
    s.source_kind, s.source, s.panel, s.sample_size, s.frame, s.frame_size,
    iif(s.seed < 0, printf('%llu', s.seed), s.seed) AS seed,
    s.selected, s.up, s.readable, s.census_version, s.client_name, s.client_version, s.options
FROM snapshot s
JOIN series r ON r.id = s.series_id;

CREATE VIEW endpoints AS
SELECT id AS endpoint, coalesce(redacted_url, url) AS url, name, operator
FROM endpoint;

CREATE VIEW listings AS
SELECT
    e.endpoint, e.url,
    r.name AS series,
    strftime('%Y-%m-%dT%H:%M:%SZ', l.listed_at / 1000, 'unixepoch')   AS listed_at,
    strftime('%Y-%m-%dT%H:%M:%SZ', l.delisted_at / 1000, 'unixepoch') AS delisted_at,
    l.names, l.wire
FROM listing l
JOIN endpoints e ON e.endpoint = l.endpoint_id
JOIN series r ON r.id = l.series_id;

CREATE VIEW observations AS
SELECT
    o.snapshot_id AS snapshot,
    strftime('%Y-%m-%dT%H:%M:%SZ', o.observed_at / 1000, 'unixepoch') AS observed_at,
    e.url, e.name, e.operator, u.transport, u.protocol, u.auth,
    CASE
        WHEN o.catalog_id IS NULL THEN 'unknown'
        WHEN c.snapshot_id IS NULL THEN 'unchanged'
        WHEN c.previous_snapshot_id IS NULL THEN 'baseline'
        ELSE (
            SELECT v.verdict FROM change_key k NATURAL JOIN verdict v
            WHERE (k.snapshot_id, k.endpoint_id) = (o.snapshot_id, o.endpoint_id)
        )
    END AS contract,
    u.reason, u.http_status, u.protocol_version, o.tools, o.latency_ms,
    o.second_catalog_id IS NOT NULL AS unstable,
    e.endpoint,
    r.name AS series,
    u.wire, u.platform, u.auth_kind, h.server_name, h.server_version, o.duration_ms, u.retried,
    nullif(u.findings, '') AS findings,
    n.redirected_to, n.detail,
    o.catalog_id AS catalog,
    a.www_authenticate, a.resource_metadata_url
FROM snapshot s
JOIN series r ON r.id = s.series_id
CROSS JOIN observation o ON o.snapshot_id = s.id
JOIN endpoints e ON e.endpoint = o.endpoint_id
JOIN outcome u ON u.id = o.outcome_id
LEFT JOIN change c ON (c.snapshot_id, c.endpoint_id) = (o.snapshot_id, o.endpoint_id)
LEFT JOIN handshake h ON h.id = o.handshake_id
LEFT JOIN challenge a ON a.id = o.challenge_id
LEFT JOIN note n ON n.id = o.note_id
WHERE s.finished_at IS NOT NULL;

CREATE VIEW tools AS
SELECT
    c.catalog_id AS catalog,
    c.position,
    t.name AS tool,
    t.description,
    lower(hex(v.digest)) AS sha256,
    t.id AS evidence
FROM catalog_tool c
JOIN tool t ON t.id = c.tool_id
JOIN evidence v ON v.id = t.id;

CREATE VIEW changes AS
SELECT
    k.snapshot_id AS snapshot,
    strftime('%Y-%m-%dT%H:%M:%SZ', k.new_observed_at / 1000, 'unixepoch') AS observed_at,
    e.url, e.name, e.operator, v.verdict, v.hash_changed, v.schemas_changed, v.tools_added,
    v.tools_removed, v.tools_breaking,
    old.server_version AS old_version,
    new.server_version AS new_version,
    k.unstable,
    e.endpoint,
    k.previous_snapshot_id AS previous_snapshot,
    k.old_catalog_id AS old_catalog,
    k.new_catalog_id AS new_catalog,
    v.rules_version
FROM change_key k
NATURAL JOIN verdict v
JOIN endpoints e ON e.endpoint = k.endpoint_id
LEFT JOIN handshake old ON old.id = k.old_handshake_id
LEFT JOIN handshake new ON new.id = k.new_handshake_id
WHERE v.verdict <> 'unchanged';

CREATE VIEW grades AS
SELECT
    catalog_id AS catalog,
    score, grade, descriptions, naming, schema_design, token_cost, tokens, findings, rules_version
FROM grade
WHERE score IS NOT NULL;

CREATE VIEW capabilities AS
SELECT c.catalog_id AS catalog, j.key AS class, j.value AS tools, c.rules_version
FROM capability c, json_each(c.classes) j;
