# yaml-language-server: $schema=../../model/schema.json
inputs:
  - table: sales
    # supplier_ids is text such as "2;6", which MySQL compares as its first number.
    sql: |
      SELECT s.id AS supplier_id, s.company,
             p.id AS product_id, p.product_name, p.category,
             d.quantity, d.unit_price, d.discount,
             o.id AS order_id, o.ship_name, o.order_date,
             e.id AS employee_id, e.first_name, e.last_name, e.job_title
      FROM suppliers s
      JOIN products p ON s.id = p.supplier_ids
      JOIN order_details d ON d.product_id = p.id
      JOIN orders o ON o.id = d.order_id
      JOIN employees e ON e.id = o.employee_id
    vertices:
      supplier: {label: Supplier, key: {id: supplier_id}, properties: [company]}
      product: {label: Product, key: {id: product_id}, properties: {name: product_name, category: category}}
      order: {label: Order, key: {id: order_id}, properties: {shipped_to: ship_name, placed: order_date}}
      employee: {label: Employee, key: {id: employee_id}, properties: [first_name, last_name, {title: job_title}]}
    edges:
      - {type: SUPPLIES, from: supplier, to: product, merge: true}
      - {type: SOLD, from: employee, to: order, merge: true}
      - {type: CONTAINS, from: order, to: product, properties: [quantity, unit_price, discount]}
indexes:
  - {label: Product, properties: [category]}
  - {label: Employee, properties: [last_name]}
