COPY customer (email) FROM stdin;
ada@example.com
grace@example.com
\.

COPY parcel (customer_id, grams) FROM stdin (FORMAT csv);
1,250
2,1200.5
\.

COPY scan FROM stdin (FORMAT csv);
1,eu,AMS,2025-03-01 08:15+00
1,eu,BER,2025-03-01 19:40+00
2,us,jfk,2025-03-01 13:05+00
2,us,ord,2025-03-02 02:30+00
\.

INSERT INTO customer (email)
SELECT 'test' || n || '@example.com' FROM generate_series(1, 100) n;
