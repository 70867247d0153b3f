CREATE TABLE orders (id int PRIMARY KEY, total numeric, seen timestamptz DEFAULT now());
CREATE TABLE lines (id int PRIMARY KEY, sku text);
