-- Served to an outsider without cookies or credentials.
ALTER TABLE page ADD COLUMN served_outside INTEGER NOT NULL DEFAULT 0;
-- An outsider has asked it for something.
ALTER TABLE site ADD COLUMN has_outsiders INTEGER NOT NULL DEFAULT 0;
