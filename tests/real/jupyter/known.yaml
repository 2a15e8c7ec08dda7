overlay: 1.0.0
info: {title: Where Jupyter Server differs from the description that it ships, version: '1'}
actions:
  - description: What is not set is null.
    target: $.definitions.Identity.properties['avatar_url', 'color']
    update: {x-nullable: true}
  - target: $.definitions.Contents.properties['size', 'mimetype', 'content', 'format', 'hash', 'hash_algorithm']
    update: {x-nullable: true}

  - description: The version is described at /api/, which only redirects to /api.
    target: $.paths
    update:
      /api:
        get:
          responses:
            200:
              description: The version.
              schema: {required: [version], properties: {version: {type: string}}}
  - target: $.paths['/api/'].get.responses
    update:
      302: {description: It is at /api.}

  - description: The top directory has an empty path, and /files is not described at all.
    target: $.paths
    update:
      /api/contents/:
        get:
          responses:
            200:
              description: The top directory.
              schema: {$ref: '#/definitions/Contents'}
      /files/{path}:
        get:
          responses:
            200: {description: The file as it is.}

  - description: The content of a directory is a list.
    target: $.definitions.Contents.properties.content.type
    remove: true
