# The part of the payment provider's API that billing uses.
openapi: 3.1.0
info: {title: Payment provider, version: "1"}
servers: [{url: "https://pay.example/v1"}]
paths:
  /charges:
    post:
      parameters:
        - {name: Idempotency-Key, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [customer, amount]
              properties:
                customer: {type: string}
                amount: {type: integer, minimum: 1, description: In cents.}
      responses:
        201:
          description: The card was charged.
          content:
            application/json:
              schema:
                type: object
                required: [id, status]
                properties:
                  id: {type: string, pattern: ^ch_}
                  status: {const: paid}
        402: {description: The card was declined.}
        503: {description: Try again with the same key.}
