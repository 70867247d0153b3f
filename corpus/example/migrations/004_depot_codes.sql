-- The US scanners send depot codes in lower case.
CREATE FUNCTION upper_depot() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.depot := upper(NEW.depot);
    RETURN NEW;
END $$;

CREATE TRIGGER upper_depot BEFORE INSERT ON scan_us
    FOR EACH ROW EXECUTE FUNCTION upper_depot();
