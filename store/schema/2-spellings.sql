-- The page whose link or redirect gave `linked_as`; NULL in what format 1 wrote.
ALTER TABLE page ADD COLUMN linked_as_by INTEGER;
