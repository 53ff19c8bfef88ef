# For the notebooks: graphferry serve graph.duckdb --config examples/serve.yaml
endpoints:
  neo4j: ${NEO4J_URI} # its login comes from NEO4J_USERNAME and NEO4J_PASSWORD
