CREATE TABLE customer (id integer PRIMARY KEY, name text NOT NULL, city text);
CREATE TABLE product (id integer PRIMARY KEY, title text NOT NULL, price numeric(6,2));
CREATE TABLE orders (
  id integer PRIMARY KEY, customer_id integer, placed date, updated_at timestamp NULL,
  FOREIGN KEY (customer_id) REFERENCES customer (id)
);
CREATE TABLE order_line (
  order_id integer, product_id integer, quantity integer NOT NULL,
  PRIMARY KEY (order_id, product_id),
  FOREIGN KEY (order_id) REFERENCES orders (id),
  FOREIGN KEY (product_id) REFERENCES product (id)
);
INSERT INTO customer VALUES (1, 'Ada', 'London'), (2, 'Bo', 'Oslo'), (3, 'Chie', 'Kyoto'), (4, 'Dev', 'London');
INSERT INTO product VALUES (1, 'Green tea', 4.50), (2, 'Teapot', 24.00), (3, 'Kettle', 39.90);
INSERT INTO orders VALUES
  (10, 1, '2026-01-05', '2026-01-05 09:00'), (11, 2, '2026-01-06', '2026-01-06 14:30'),
  (12, 3, '2026-01-08', '2026-01-08 08:15'), (13, 1, '2026-01-09', '2026-01-09 17:45');
INSERT INTO order_line VALUES (10, 1, 2), (10, 2, 1), (11, 1, 5), (11, 3, 1), (12, 1, 1), (12, 2, 1), (13, 1, 3);
