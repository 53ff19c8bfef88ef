inputs:
  - table: customer
    vertices:
      customer: {label: Customer, key: [id], properties: [name]}
      city:     {label: City, key: {name: city}}
    edges:
      - {type: LIVES_IN, from: customer, to: city}
  - table: product
    vertices:
      product: {label: Product, key: [id], properties: [title, price]}
  - table: orders
    vertices:
      order:    {label: Order, key: [id], properties: [placed]}
      customer: {label: Customer, key: {id: customer_id}}
    edges:
      - {type: PLACED, from: customer, to: order}
  - table: order_line
    vertices:
      order:   {label: Order, key: {id: order_id}}
      product: {label: Product, key: {id: product_id}}
    edges:
      - {type: CONTAINS, from: order, to: product, properties: [quantity]}
