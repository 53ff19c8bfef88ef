MATCH (e:Employee)-[:SOLD]->(:Order)-[:CONTAINS]->(:Product {category: 'Candy'}),
      (e)-[:SOLD]->(o:Order)-[:CONTAINS]->(p:Product)
RETURN e.id AS employee, p.category AS category, count(DISTINCT o) AS orders
ORDER BY orders DESC, employee, category
LIMIT 5
