-- One address is one visitor. Format 1 did not tell them apart, so its counts stand as they are.

ALTER TABLE learned ADD COLUMN arrival_visitors INTEGER NOT NULL DEFAULT 0; -- an address is one a day
UPDATE learned SET arrival_visitors = arrivals;

ALTER TABLE search_count ADD COLUMN addresses INTEGER NOT NULL DEFAULT 0; -- that searched
UPDATE search_count SET addresses = searched;

-- 16 bits of the day's pseudonym for each of the last three addresses that counted.
ALTER TABLE choice ADD COLUMN choosers INTEGER NOT NULL DEFAULT 0;
