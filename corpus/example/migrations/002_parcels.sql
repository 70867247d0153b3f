CREATE TABLE parcel (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tracking uuid DEFAULT gen_random_uuid(),
    customer_id int NOT NULL REFERENCES customer,
    grams int NOT NULL CHECK (grams > 0)
);
