-- A made-up game. `scorepipe sample FOLDER` builds game.db from this.
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, level INTEGER);
CREATE TABLE sessions (user_id INTEGER, session_id TEXT, played_at TEXT, points INTEGER);

INSERT INTO users VALUES
    (1, 'Wren', 3),
    (2, 'Otter', 2),
    (3, 'Lynx', 3),
    (4, 'Heron', 0),
    (5, 'Marten', 1),
    (6, 'Vole', 0);

INSERT INTO sessions VALUES
    (2, 'a1', '2026-03-01 09:00', 450),
    (3, 'b1', '2026-03-01 12:00', 950),
    (1, 'c1', '2026-03-01 18:30', 600),
    (4, 'd1', '2026-03-02 07:45', 120),
    (1, 'c2', '2026-03-02 19:05', 700),
    -- Uploaded twice.
    (1, 'c2', '2026-03-02 19:05', 700),
    (5, 'e1', '2026-03-02 21:00', 480),
    -- A refund.
    (5, 'e1', '2026-03-03 08:00', -100),
    (2, 'a2', '2026-03-03 09:10', 500),
    (3, 'b2', '2026-03-04 10:00', 800);
