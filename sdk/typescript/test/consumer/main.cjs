require("./scenario.cjs")(require("@queueflow/sdk"));
