CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, joined DATE);
CREATE TABLE products (id INTEGER PRIMARY KEY, title TEXT NOT NULL, price DECIMAL(8,2));
CREATE TABLE purchases (
  customer INTEGER REFERENCES customers,
  product INTEGER REFERENCES products,
  quantity INTEGER,
  PRIMARY KEY (customer, product)
);

INSERT INTO customers VALUES (1, 'Ada', '2023-04-01'), (2, 'Björn', '2024-02-29'), (3, 'Chie', NULL);
INSERT INTO products VALUES (10, 'Kettle', 39.90), (11, 'Green tea', 7.25), (12, 'Teapot', 24.00);
INSERT INTO purchases VALUES (1, 10, 1), (1, 11, 3), (2, 11, 1), (2, 12, 1), (3, 11, 2), (3, 12, 1);
