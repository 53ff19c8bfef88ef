inputs:
  - table: profiles
    vertices:
      profile: {label: Profile, key: [name], properties: [age, mail, address]}
  - table: companies
    vertices:
      company: {label: Company, key: [name], properties: [address]}
  - table: employment
    vertices:
      person:  {label: Profile, key: {name: person}}
      company: {label: Company, key: {name: company}}
    edges:
      - {type: WORKS_AT, from: person, to: company}
