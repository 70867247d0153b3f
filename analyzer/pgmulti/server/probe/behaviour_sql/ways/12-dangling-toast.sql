-- title: A value that is stored out of line is lost while its row waits
-- why: A buffered row holds only a pointer into the source's TOAST table, which may be emptied before the flush follows it.

-- case: a function in the query refills the table that its result comes from
-- value: render(id)
CREATE TABLE t (id text);
CREATE TABLE work (body text);
ALTER TABLE work ALTER body SET STORAGE EXTERNAL;
CREATE FUNCTION render(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
  IF n >= 10 THEN RETURN 'short'; END IF;
  TRUNCATE work;
  INSERT INTO work VALUES (repeat(n::text, 5000));
  RETURN (SELECT body FROM work);
END $$;
{write};
SELECT count(DISTINCT id) FROM t;
