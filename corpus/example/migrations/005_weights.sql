-- The first ALTER rewrites the table; the second only changes the catalog.
ALTER TABLE parcel ALTER COLUMN grams TYPE numeric(9, 1);
ALTER TABLE parcel ADD COLUMN insured boolean NOT NULL DEFAULT false;
