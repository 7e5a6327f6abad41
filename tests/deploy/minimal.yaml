# The values that the chart requires.
image: {repository: registry.example.com/mailtable}
kafka: {servers: ["kafka-0.example.com:9092", "kafka-1.example.com:9092"]}
originals: {url: "s3://originals"}
