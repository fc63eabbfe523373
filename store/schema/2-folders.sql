-- Sites may share an origin: an address belongs to the one with the longest folder that its path begins with.
CREATE TABLE site_address (
    origin TEXT NOT NULL,
    folder TEXT NOT NULL, -- '/' for a site that has the origin to itself
    site   INTEGER NOT NULL,
    PRIMARY KEY (origin, folder)
) WITHOUT ROWID;
INSERT INTO site_address SELECT origin, '/', site FROM site_origin;
DROP TABLE site_origin;
ALTER TABLE site_address RENAME TO site_origin;
CREATE INDEX origins_of_site ON site_origin (site);
