-- SQLite's function of this name.
CREATE FUNCTION instr(whole bytea, part bytea) RETURNS integer IMMUTABLE RETURN position(part IN whole);
