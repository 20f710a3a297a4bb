-- Inserts, indexes, joins, groups, windows and updates.
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, town TEXT);
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer REFERENCES customer, day TEXT, amount REAL, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO customer SELECT i, printf('%x-%d', i * 2654435761 % 65521, i), 'town' || (i * 31 % 97) FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150000)
INSERT INTO sale SELECT i, 1 + i * 7919 % 20000, date('2020-01-01', '+' || (i * 13 % 900) || ' days'), i * 37 % 1000 / 4.0,
  json_object('item', i % 311, 'gift', i % 9 = 0) FROM n;
CREATE INDEX by_customer ON sale(customer, day);
SELECT town, count(*), round(sum(amount)) FROM sale JOIN customer ON customer.id = sale.customer GROUP BY town ORDER BY 3 DESC, 1 LIMIT 3;
SELECT max(running) FROM (SELECT sum(amount) OVER (PARTITION BY customer ORDER BY day, id) AS running FROM sale);
SELECT json_extract(note, '$.item') AS item, count(DISTINCT substr(day, 1, 7)) FROM sale GROUP BY item ORDER BY 2, 1 LIMIT 3;
UPDATE sale SET amount = amount * 1.1 WHERE customer IN (SELECT id FROM customer WHERE name LIKE '%a%');
DELETE FROM sale WHERE amount < 50;
SELECT count(*), round(avg(amount), 2) FROM sale;
PRAGMA integrity_check;
