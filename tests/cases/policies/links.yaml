output_rails: {url_allowlist: [shop.example, "*.docs.example"]}
