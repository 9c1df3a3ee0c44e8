-- Each client keeps the one row locked while it sleeps.
BEGIN;
UPDATE counter SET value = value + 1;
SELECT pg_sleep(0.06);
COMMIT;
