CREATE (ada:Person {name: 'Ada', born: 1964, height: 1.7}), (bo:Person {name: 'Bo', born: 1990}),
       (up:Movie {title: 'Up'}), (out:Movie {title: 'Out'}),
       (ada)-[:KNOWS {since: 2001}]->(bo), (ada)-[:ACTED_IN {role: 'lead'}]->(up), (bo)-[:ACTED_IN]->(out)
