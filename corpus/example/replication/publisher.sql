CREATE TABLE orders (id int PRIMARY KEY, total numeric, note text);
CREATE TABLE lines (id int PRIMARY KEY, sku text);
CREATE PUBLICATION shop FOR TABLE orders (id, total), lines;

BEGIN;
INSERT INTO orders SELECT n, 0, '' FROM generate_series(1, 500) AS n;
INSERT INTO lines VALUES (1, 'nut');
UPDATE orders SET total = 4 WHERE id = 1;
INSERT INTO lines VALUES (2, 'bolt');
COMMIT;
