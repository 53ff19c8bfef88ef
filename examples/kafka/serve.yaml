endpoints:
  kafka: kafka://localhost:9092
