# The source and the target of these recipes. Install this as /etc/graphferry/endpoints.yaml.
shop: postgresql://ferry@db.example.com/shop
graph: neo4j://graph.example.com
