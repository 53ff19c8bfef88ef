inputs:
  - table: people
    vertices:
      person: {label: Person, key: [name], properties: [born, city]}
  - table: movies
    vertices:
      movie: {label: Movie, key: [title], properties: [released, rating]}
  - table: knows
    vertices:
      person: {label: Person, key: {name: person}}
      friend: {label: Person, key: {name: friend}}
    edges:
      - {type: KNOWS, from: person, to: friend, properties: [since]}
  - table: likes
    vertices:
      person: {label: Person, key: {name: person}}
      movie:  {label: Movie, key: {title: movie}}
    edges:
      - {type: LIKES, from: person, to: movie}
