-- title: Of two errors, the other one is raised
-- why: Indexes are filled at the flush, so a later row can fail before an earlier row's conflict is found. A handler of unique_violation then misses it.
-- takes: other-error

-- case: a duplicate key, then a row that fails a CHECK
-- rows: 1, 1, ..., -1
CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0));
{write};

-- case: a row that fails a CHECK, then a duplicate key
-- rows: 1, -1, ..., 1
CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0));
{write};

-- case: a duplicate key, then an error in the query
-- rows: 1, 1, ..., 0
-- where: 1 / id >= 0
CREATE TABLE t (id int PRIMARY KEY);
{write};

-- case: an exclusion conflict, then a NULL
-- rows: 1, 1, ..., NULL
CREATE TABLE t (id int NOT NULL, EXCLUDE (id WITH =));
{write};

-- case: a missing foreign key, then a duplicate key
-- rows: 1, ..., 1
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE t (id int PRIMARY KEY REFERENCES parent);
{write};
