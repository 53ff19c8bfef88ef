# yaml-language-server: $schema=../../model/schema.json
inputs:
  - table: incidents
    vertices:
      incident:
        label: Incident
        key: id
        properties:
          title: title
          impact: impact
          minutes: duration_minutes
          started: {field: started_at, type: datetime}
          statuses: updates[].status
      component:
        label: Component
        key: {name: "components[]"}
    edges:
      - {type: AFFECTED, from: incident, to: component}
