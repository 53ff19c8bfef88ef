MATCH (s:Supplier)-[:SUPPLIES]->(p:Product)
RETURN s.company AS supplier, count(p) AS products
ORDER BY products DESC, supplier
LIMIT 3
