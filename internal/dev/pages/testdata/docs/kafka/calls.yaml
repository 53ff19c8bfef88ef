inputs:
  - table: calls
    vertices:
      caller: {label: Phone, key: {number: from}}
      callee: {label: Phone, key: {number: to}}
    edges:
      - {type: CALLED, from: caller, to: callee, properties: [seconds]}
