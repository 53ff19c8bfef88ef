# yaml-language-server: $schema=../../model/schema.json
inputs:
  - table: events
    vertices:
      sender:
        label: Person
        key: {email: from.address}
        properties: {name: from.name}
      recipient:
        label: Person
        key: {email: "to[]"}
    edges:
      - type: {field: kind, values: {email: EMAILED, chat: CHATTED_WITH, calendar: INVITED}}
        from: sender
        to: recipient
        properties:
          at: {field: sent, type: datetime}
          order: $row
          subject: subject
